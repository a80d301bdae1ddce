// The moment's actors: looked up, filtered and coloured. There may be very many, so each result is kept.

import { knownSight, moment } from './data.js';
import { view } from './view.js';

const COLOURS = [
    '#4f8ff7',
    '#f2994a',
    '#27b387',
    '#e5578b',
    '#9b72f2',
    '#d4b01f',
    '#22b3d0',
    '#ea6552',
    '#7fb43a',
    '#8795b0',
];

/**
 * Repeats the last result for as long as the arguments are the same.
 * @template {unknown[]} A, R
 * @param {(...given: A) => R} compute
 * @returns {(...given: A) => R}
 */
function remembering(compute) {
    /** @type {{ given: A, result: R } | undefined} */
    let last;
    return (...given) => {
        if (!last?.given.every((each, place) => each === given[place])) last = { given, result: compute(...given) };
        return last.result;
    };
}

const unpack = remembering((/** @type {Moment['roster'] | undefined} */ roster) => {
    /** @type {Actor[]} */
    const all = (roster?.actors ?? []).map(([id, kind, label, owner, room, at, yaw]) => {
        return { id, kind: roster?.classes[kind] ?? '', label, owner, room, at, yaw };
    });
    return {
        all,
        kinds: [...new Set(all.map((actor) => actor.kind))].toSorted(),
        owners: [...new Set(all.flatMap((actor) => actor.owner ?? []))],
        rooms: [...new Set(all.map((actor) => actor.room))].toSorted((a, b) => a - b),
    };
});

const index = remembering((/** @type {Actor[]} */ all) => new Map(all.map((actor) => [actor.id, actor])));
const setOf = remembering((/** @type {string[] | undefined} */ ids) => ids && new Set(ids));

const filter = remembering(
    /** @type {(all: Actor[], has: Set<string> | undefined, ...filters: string[]) => Actor[]} */
    (all, has, search, kind, owner, room, only) => {
        const words = search.toLowerCase().split(' ').filter(Boolean);
        return all.filter(
            (actor) =>
                (!kind || actor.kind === kind) &&
                (!owner || (actor.owner ?? 'none') === owner) &&
                (!room || String(actor.room) === room) &&
                (!has || has.has(actor.id) === (only === 'has')) &&
                words.every((word) => `${actor.kind} ${actor.label} ${actor.id}`.toLowerCase().includes(word)),
        );
    },
);

export function roster() {
    return unpack(moment.value?.roster);
}

/** @param {string} id */
export function find(id) {
    return id ? index(roster().all).get(id) : undefined;
}

/** The ids that the client that is seen as has. */
export function held() {
    return setOf(knownSight()?.has);
}

/** The actors that pass the search and the filters. */
export function matching() {
    return filter(
        roster().all,
        view.only ? held() : undefined,
        view.search,
        view.class,
        view.owner,
        view.room,
        view.only,
    );
}

/** @param {string} kind */
export function colourOf(kind) {
    return COLOURS.at((moment.value?.roster.classes.indexOf(kind) ?? -1) % COLOURS.length) ?? '';
}

/** @param {string} id */
export function describe(id) {
    const actor = find(id);
    return actor ? `${actor.label || actor.kind} ${id}` : id;
}
