// How the link to the client that is seen as is doing.

import { client, knownSight, now, sight } from './data.js';
import { amount, bytes, perSecond, whole } from './format.js';
import { sparkline } from './parts.js';
import { h } from './vendor/preact.js';

const LENGTH = 30e6;

/** @param {Overview} overview */
export function health({ points }) {
    if (!client()) return null;
    const recent = points.filter((point) => point.start <= now() && point.end > now() - LENGTH);
    const known = recent.flatMap((point) => (point.health ? [{ ...point, ...point.health }] : []));
    const last = known.at(-1);
    if (!last || last.start !== recent.at(-1)?.start) {
        return h('div', { id: 'health', class: 'note' }, `Client ${client()} is not connected at this time.`);
    }
    /** @type {(label: string, value: string, detail: string, of?: (point: Point & Health) => number, isBad?: boolean) => import('./vendor/preact.js').VNode} */
    const tile = (label, value, detail, of, isBad) =>
        h(
            'div',
            { class: isBad ? 'tile bad' : 'tile' },
            h('small', null, label),
            h('span', null, h('b', null, value), ' ', h('small', null, detail)),
            of && sparkline([known.map((point) => [point.start, of(point)])], [known[0].start, last.end], 0),
        );
    const used = (/** @type {Point & Health} */ point) => perSecond(point.sent, point) / (point.budget || 1);
    const has = knownSight()?.has.length;
    return h(
        'div',
        { id: 'health' },
        tile('Round trip', whole(last.round_trip * 1000), 'ms', (point) => point.round_trip),
        tile('Loss', amount(last.loss * 100), '%', (point) => point.loss, last.loss > 0.1),
        tile('Budget', `${amount(used(last) * 100)}%`, `of ${bytes(last.budget)}/s`, used),
        tile(
            'Saturated',
            last.is_saturated ? 'Yes' : 'No',
            `· ${bytes(last.unacknowledged)} queued`,
            (point) => Number(point.is_saturated),
            last.is_saturated,
        ),
        h(
            'div',
            { class: 'note' },
            sight.refusal ||
                (has === undefined
                    ? 'Asking the server…'
                    : `Right now it has ${whole(has)} of the actors. The map draws the others hollow.`),
        ),
    );
}
