// Moving the playhead.

import { isFollowing, isLive, moment, now, span } from './data.js';
import { ask } from './source.js';
import { redraw, show, showTime } from './view.js';

export const SPEEDS = [0.25, 1, 4, 16];

let isRunning = false;
let speed = 1;
/** Each step starts from where the last has led. */
let steps = Promise.resolve();

export function isPlaying() {
    return isRunning || isFollowing();
}

export function currentSpeed() {
    return speed;
}

export function cycleSpeed() {
    speed = SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length];
    redraw();
}

export function togglePlaying() {
    const wasPlaying = isPlaying();
    const from = isFollowing() ? (moment.value?.time ?? now()) : now();
    seek(!wasPlaying && !isLive() && from >= span()[1] ? 0 : from);
    isRunning = !wasPlaying;
}

/**
 * Pauses at a time.
 * @param {number} time
 */
export function seek(time) {
    isRunning = false;
    showTime(Math.min(Math.max(time, span()[0]), span()[1]));
}

/** Goes to the end, which for a live server keeps moving. */
export function goToEnd() {
    seek(span()[1]);
    if (isLive()) show({ at: '' });
}

/** @param {'next' | 'previous'} way */
export function step(way) {
    // A failure is reported by the requests that the page makes all the time.
    steps = steps.then(async () => seek(await ask(way, { at: now() }))).catch(() => {});
}

/** @param {number} elapsed In milliseconds. */
export function advance(elapsed) {
    if (!isRunning) return;
    const time = now() + elapsed * 1000 * speed;
    if (time < span()[1]) showTime(time);
    else goToEnd();
}
