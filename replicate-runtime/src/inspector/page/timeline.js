// The foot of the page: the buttons that play, and the chart with the playhead over it.

import { drawChart } from './chart.js';
import { isFollowing, now, span } from './data.js';
import { amount, bytes, clock, perSecond } from './format.js';
import { icon } from './parts.js';
import { currentSpeed, cycleSpeed, goToEnd, isPlaying, seek, step, togglePlaying } from './playback.js';
import { h } from './vendor/preact.js';

const ICONS = {
    play: 'M4 2l10 6-10 6z',
    pause: 'M3 2h4v12H3zM9 2h4v12H9z',
    previous: 'M3 3h2v10H3zM13 3v10L6 8z',
    next: 'M11 3h2v10h-2zM3 3v10l7-5z',
};

/** @param {Overview} overview */
export function timeline(overview) {
    const [start, end] = span();
    const button = (
        /** @type {string} */ id,
        /** @type {string} */ title,
        /** @type {string} */ path,
        /** @type {() => void} */ onClick,
    ) => h('button', { id, title, 'aria-label': title, onClick }, icon(path));
    const playhead = h('input', {
        id: 'playhead',
        type: 'range',
        'aria-label': 'Time',
        'aria-valuetext': clock(now()),
        min: 0,
        max: 1,
        step: 'any',
        value: (now() - start) / (end - start || 1),
        onInput: (/** @type {{ target: HTMLInputElement }} */ event) =>
            seek(start + event.target.valueAsNumber * (end - start)),
    });
    const ref = (/** @type {HTMLElement | null} */ holder) => holder && drawChart(holder, overview, [start, end]);
    return h(
        'footer',
        { class: 'panel', 'aria-label': 'Timeline' },
        h(
            'div',
            { class: 'bar' },
            button('previous', 'Previous tick (,)', ICONS.previous, () => step('previous')),
            button(
                'play',
                isPlaying() ? 'Pause (Space)' : 'Play (Space)',
                isPlaying() ? ICONS.pause : ICONS.play,
                togglePlaying,
            ),
            button('next', 'Next tick (.)', ICONS.next, () => step('next')),
            h('button', { id: 'speed', title: 'Speed of playing', onClick: cycleSpeed }, `${currentSpeed()}×`),
            h('span', { id: 'clock' }, h('b', null, clock(now())), ` / ${clock(end)}`),
            overview.is_live &&
                h(
                    'button',
                    { id: 'follow', 'aria-pressed': isFollowing(), onClick: goToEnd },
                    isFollowing() ? 'Live' : 'Back to live',
                ),
            legend(overview),
        ),
        h('div', { class: 'track' }, h('div', { class: 'chart', ref }), playhead),
    );
}

/**
 * The rates at the playhead.
 * @param {Overview} overview
 */
function legend({ points, is_live }) {
    const point = points.findLast(({ start }) => start <= now());
    if (!point) return h('span', { class: 'legend' }, 'No traffic has been counted yet.');
    const item = (/** @type {string} */ key, /** @type {string} */ label, /** @type {string} */ value) =>
        h(
            'span',
            null,
            h('i', { class: 'swatch', style: { background: `var(--${key})` } }),
            `${label} `,
            h('b', null, value),
        );
    return h(
        'span',
        { class: 'legend' },
        item('sent', is_live ? 'sent' : 'recorded', `${bytes(perSecond(point.sent, point))}/s`),
        is_live && item('received', 'received', `${bytes(perSecond(point.received, point))}/s`),
        item('calls', 'calls', `${amount(perSecond(point.calls, point))}/s`),
    );
}
