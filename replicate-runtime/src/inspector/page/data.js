// What the page knows, and what it has to ask for to show the view.

import { Source } from './source.js';
import { chosenTime, view } from './view.js';

/** @type {Source<Overview>} */
export const overview = new Source('overview');
/** @type {Source<Moment>} */
export const moment = new Source('moment');
/** @type {Source<Bandwidth>} */
export const bandwidth = new Source('bandwidth');
/** @type {Source<Happening[]>} */
export const events = new Source('events');
/** @type {Source<Sight>} */
export const sight = new Source('sight');

export function isLive() {
    return overview.value?.is_live ?? false;
}

/** Whether the view keeps up with a live server's present. */
export function isFollowing() {
    return isLive() && chosenTime() === undefined;
}

/** The client that is seen as, if any. */
export function client() {
    return isLive() && /^[1-9]\d{0,14}$/.test(view.client) ? Number(view.client) : undefined;
}

/** @returns {Span} */
export function span() {
    const [whole, latest] = [overview.value?.span ?? [0, 0], moment.value?.span ?? [0, 0]];
    return [Math.max(whole[0], latest[0]), Math.max(whole[1], latest[1])];
}

/** Where the playhead is. */
export function now() {
    const [start, end] = span();
    return Math.min(Math.max(chosenTime() ?? (isLive() ? end : start), start), end);
}

/** @param {string[]} listed The actors that are on screen in the list. */
export function refresh(listed) {
    const isGrowing = !overview.value?.is_complete;
    overview.refresh({ client: client() }, isGrowing ? 500 : 5000);
    if (!overview.value) return;

    const at = isFollowing() ? undefined : now();
    moment.refresh({ at, actors: view.actor }, isFollowing() ? 90 : Infinity);
    const maxAge = isGrowing ? 500 : 5000;
    if (view.tab === 'bandwidth') {
        // To the second, so that a moving playhead does not ask in every frame.
        const from = Math.max(0, Math.floor(now() / 1e6) - Number(view.over)) * 1e6;
        bandwidth.refresh({ client: client(), ...(Number(view.over) > 0 ? { from, at } : {}) }, maxAge);
    }
    if (view.tab === 'events') events.refresh({ client: client(), at, kind: view.kind }, maxAge);
    if (client()) sight.refresh({ client: client(), actors: [view.actor, ...listed].join() }, 300);
}

/** What the client that is seen as has now, if that is known. */
export function knownSight() {
    return client() && !sight.refusal ? sight.value : undefined;
}

/** @param {string} actor */
export function reasonFor(actor) {
    return knownSight()?.reasons.find((reason) => reason.actor === actor);
}
