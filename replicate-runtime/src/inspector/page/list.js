// The list of actors. Only the rows on screen exist.

import { client, moment, reasonFor } from './data.js';
import { counted, whole } from './format.js';
import { empty, menu, swatch, switches } from './parts.js';
import { describe, held, matching, roster } from './roster.js';
import { h } from './vendor/preact.js';
import { redraw, show, view } from './view.js';

/** As in the style sheet. */
const ROW_HEIGHT = 38;
const SPARE_ROWS = 6;
const MAX_CHOICES = 300;
/** Taking in news of more actors than this costs frames. */
const LONG_LIST = 3000;
const REST_MS = 200;

let scrolledAt = -Infinity;

/** Whether news should wait, so that a long list scrolls smoothly. */
export function isScrolling() {
    return performance.now() - scrolledAt < REST_MS && roster().all.length > LONG_LIST;
}

function onScroll() {
    scrolledAt = performance.now();
    redraw();
}

function scroller() {
    return document.getElementById('actors');
}

/** The actors whose rows are on screen or nearly so, and the place of the first. */
export function visibleRows() {
    const [top, height] = [scroller()?.scrollTop ?? 0, scroller()?.clientHeight ?? innerHeight];
    const count = Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const first = Math.max(0, Math.min(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, matching().length - count));
    return { first, actors: matching().slice(first, first + count) };
}

/** @param {number} by */
export function moveSelection(by) {
    const [actors, list] = [matching(), scroller()];
    const from = actors.findIndex((actor) => actor.id === view.actor);
    const place = from < 0 ? 0 : Math.min(Math.max(from + by, 0), actors.length - 1);
    if (!list || !actors[place]) return;
    show({ actor: actors[place].id, field: '' });
    list.scrollTop = Math.min(
        Math.max(list.scrollTop, (place + 1) * ROW_HEIGHT - list.clientHeight),
        place * ROW_HEIGHT,
    );
}

export function list() {
    const [{ all }, count, { first, actors }] = [roster(), matching().length, visibleRows()];
    const isSelectionShown = actors.some((actor) => actor.id === view.actor);
    const box = { id: 'actors', role: 'listbox', tabIndex: 0, 'aria-label': 'Actors', onScroll };
    return h(
        'section',
        { class: 'panel list', 'aria-label': 'Actors' },
        filters(),
        h(
            'div',
            { ...box, 'aria-activedescendant': isSelectionShown ? `row${view.actor}` : undefined },
            count === 0 && nothing(all.length),
            h(
                'div',
                { style: { height: `${count * ROW_HEIGHT}px` } },
                actors.map((actor, place) => row(actor, first + place, count)),
            ),
        ),
        h(
            'div',
            { id: 'count' },
            count === all.length ? counted(count, 'actor') : `${whole(count)} of ${counted(all.length, 'actor')}`,
        ),
    );
}

function filters() {
    const { kinds, owners, rooms } = roster();
    /** @type {(values: string[], text: (value: string) => string) => [string, string][]} */
    const choices = (values, text) => values.slice(0, MAX_CHOICES).map((value) => [value, text(value)]);
    const onInput = (/** @type {{ target: HTMLInputElement }} */ event) => show({ search: event.target.value });
    return h(
        'div',
        { class: 'filters' },
        h('input', {
            id: 'search',
            type: 'search',
            placeholder: 'Search by class, name or id  ( / )',
            'aria-label': 'Search',
            value: view.search,
            onInput,
        }),
        menu('class', 'Class', [['', 'Class'], ...choices(kinds, String)]),
        menu('owner', 'Owner', [['', 'Owner'], ['none', 'No owner'], ...choices(owners, describe)]),
        menu('room', 'Room', [
            ['', 'Room'],
            ...choices(rooms.map(String), (room) => (room === '0' ? 'Main room' : `Room ${room}`)),
        ]),
        client() &&
            switches('only', 'What the client has', [
                ['', 'All'],
                ['has', 'It has'],
                ['lacks', 'It lacks'],
            ]),
    );
}

/** @param {number} total */
function nothing(total) {
    if (!moment.value) return empty(moment.refusal ? 'No actors to show' : 'Loading actors…');
    if (total === 0) return empty('No actors', 'None exists at this time.');
    const onClick = () => show({ search: '', class: '', owner: '', room: '', only: '' });
    return empty('No actor matches', h('button', { class: 'link', onClick }, 'Clear the filters'));
}

/**
 * @param {Actor} actor
 * @param {number} place
 * @param {number} count
 */
function row({ id, kind, label, owner, room }, place, count) {
    const [has, reason] = [held()?.has(id), reasonFor(id)];
    const facts = [id, room !== 0 && `room ${room}`, owner && `of ${describe(owner)}`].filter(Boolean).join(' · ');
    const why =
        has === false && reason && (reason.is_relevant ? reason.channel : reason.relevancy.replace(/^.*?because /, ''));
    const status = reason?.is_paused ? 'paused' : has ? 'has' : 'lacks';
    const properties = {
        key: id,
        id: `row${id}`,
        class: has === false ? 'row lacking' : 'row',
        role: 'option',
        'aria-selected': id === view.actor,
        'aria-posinset': place + 1,
        'aria-setsize': count,
        style: { top: `${place * ROW_HEIGHT}px` },
        onClick: () => show({ actor: id, field: '' }),
    };
    return h(
        'div',
        properties,
        swatch(kind),
        h('span', null, h('b', null, kind), ' ', h('bdi', null, label)),
        has !== undefined && h('span', { class: `tag ${status}` }, status),
        h('small', { title: why || undefined }, why ? `${id} · ${why.replaceAll('`', '')}` : facts),
    );
}
