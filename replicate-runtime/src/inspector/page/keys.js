// The page's keys. Everything can also be reached with Tab.

import { now, span } from './data.js';
import { moveSelection } from './list.js';
import { goToEnd, seek, step, togglePlaying } from './playback.js';
import { h } from './vendor/preact.js';
import { show } from './view.js';

/** @typedef {[label: string, what: string, actions: Record<string, (event: KeyboardEvent) => void>]} Binding */

const leap = (/** @type {number} */ way) => (/** @type {KeyboardEvent} */ event) =>
    seek(now() + way * (event.shiftKey ? 10e6 : 1e6));
const tab = (/** @type {string} */ name) => () => show({ tab: name });

/** @type {Binding[]} */
const BINDINGS = [
    ['Space', 'Play or pause', { ' ': togglePlaying }],
    [', .', 'Previous or next tick', { ',': () => step('previous'), '.': () => step('next') }],
    ['← →', 'A second back or on; ten with Shift', { ArrowLeft: leap(-1), ArrowRight: leap(1) }],
    ['Home End', 'The start; the end, or the present', { Home: () => seek(span()[0]), End: goToEnd }],
    ['↑ ↓', 'Previous or next actor', { ArrowUp: () => moveSelection(-1), ArrowDown: () => moveSelection(1) }],
    ['Esc', 'Select no actor', { Escape: () => show({ actor: '', field: '' }) }],
    ['/', 'Search', { '/': () => document.getElementById('search')?.focus() }],
    ['1 2 3', 'Map, bandwidth or events', { 1: tab('map'), 2: tab('bandwidth'), 3: tab('events') }],
    ['?', 'These keys', { '?': () => document.getElementById('keys')?.togglePopover() }],
];

/** @param {KeyboardEvent} event */
export function onKey(event) {
    const isIn = (/** @type {string} */ selector) => event.target instanceof Element && event.target.matches(selector);
    const isTaken =
        isIn('select') ||
        (isIn('#search') && !['ArrowUp', 'ArrowDown'].includes(event.key)) ||
        (isIn('button') && event.key === ' ') ||
        (event.key === 'Escape' && document.querySelector(':popover-open'));
    if (isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = BINDINGS.map(([, , actions]) => actions[event.key]).find(Boolean);
    if (!action) return;
    event.preventDefault();
    action(event);
}

export function keyHelp() {
    const rows = BINDINGS.map(([label, what]) => [
        h(
            'dt',
            null,
            label.split(' ').map((key) => h('kbd', null, key)),
        ),
        h('dd', null, what),
    ]);
    return [h('button', { popovertarget: 'keys' }, 'Keys'), h('dl', { id: 'keys', popover: 'auto' }, rows)];
}
