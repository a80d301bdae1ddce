// An actor's recent calls, and what changed when it was corrected.

import { clock } from './format.js';
import { shown } from './parts.js';
import { seek } from './playback.js';
import { h } from './vendor/preact.js';

const MAX_CALLS = 12;
/** A server corrects a client within about this long of finding it wrong. */
const LOOK_BACK = 100e3;

/** @param {Call} call */
function timeOf({ time }) {
    return h('button', { class: 'link time', title: 'Go to this tick', onClick: () => seek(time) }, clock(time));
}

/** @param {Trail} trail */
export function calls(trail) {
    const recent = trail.calls
        .filter((call) => !call.is_correction)
        .slice(-MAX_CALLS)
        .toReversed();
    const item = (/** @type {Call} */ call) => {
        const given = call.arguments.map(([name, value], place) => [
            place ? ', ' : '',
            h('small', null, `${name} `),
            shown(value),
        ]);
        return h('li', null, timeOf(call), h('span', null, h('b', null, call.name), '(', given, ')'));
    };
    return recent.length > 0 && [h('h3', null, 'Calls'), h('ol', { id: 'calls', class: 'history' }, recent.map(item))];
}

/**
 * The last correction: each value that it set, beside the server's own of a moment before if that was another.
 * @param {Trail} trail
 */
export function correction({ calls: all, fields }) {
    const last = all.findLast((call) => call.is_correction);
    if (!last) return null;
    const changes = new Map(
        fields.flatMap(({ name, values }) => {
            const [from, to] = [last.time - LOOK_BACK, last.time].map(
                (time) => values.findLast(([since]) => since <= time)?.[1],
            );
            return from && to && from.text !== to.text ? [[name, { from, to }]] : [];
        }),
    );
    const sent = new Map(last.arguments.filter(([name]) => name !== 'after'));
    const row = (/** @type {string} */ name) => {
        const [change, value] = [changes.get(name), sent.get(name)];
        const to = value ?? change?.to;
        return h(
            'li',
            { class: change && 'changed' },
            h('span', { class: 'name' }, name),
            h('span', null, change && [h('del', null, shown(change.from)), ' → '], to && shown(to)),
        );
    };
    return [
        h('h3', null, 'Last correction', timeOf(last)),
        h('ol', { id: 'correction', class: 'history' }, [...new Set([...sent.keys(), ...changes.keys()])].map(row)),
        h(
            'p',
            { class: 'hint' },
            'The client’s own values are unknown, since it sends only a digest. ',
            changes.size
                ? 'Struck out is what the server had 0.1 s before.'
                : 'Nothing changed on the server in the 0.1 s before.',
        ),
    ];
}
