// Where the bytes go: a table by class, field and call.

import { bandwidth as source, isLive } from './data.js';
import { amount, bytes, clock, perSecond, whole } from './format.js';
import { empty, menu, swatch } from './parts.js';
import { colourOf } from './roster.js';
import { h } from './vendor/preact.js';
import { show, view } from './view.js';

/** @typedef {{ name: string, note: string, bytes: number, count: number }} Line */

const NOTES = { field: '', call_to_client: 'call', call_to_server: 'call from client', reply: 'reply', opening: '' };
const MAX_LINES = 2000;

export function bandwidthTools() {
    const all = isLive() ? 'All that is kept' : 'The whole demo';
    return menu('over', 'Span of time', [
        ['10', 'Last 10 seconds'],
        ['60', 'Last minute'],
        ['all', all],
    ]);
}

export function bandwidth() {
    const period = source.value;
    if (!period) return empty(source.refusal || 'Adding up…');
    const total = period.sent + period.received;
    if (total === 0) return empty('No traffic', 'Nothing was counted in this span of time.');

    const classes = [...Map.groupBy(period.rows, (row) => row.class)].map(([name, rows]) => group(name, rows));
    const rest = total - classes.reduce((sum, each) => sum + each.bytes, 0);
    const most = classes.reduce((high, each) => Math.max(high, each.bytes), rest);
    /** @type {(line: Line, kind: string, lead: import('./vendor/preact.js').Child, colour: string) => import('./vendor/preact.js').VNode} */
    const row = (line, kind, lead, colour) =>
        h(
            'tr',
            { class: kind },
            h('th', { scope: 'row' }, lead, line.name, h('small', null, line.note)),
            h(
                'td',
                { class: 'share' },
                h('i', { style: { width: `${(100 * line.bytes) / most}%`, background: colour } }),
            ),
            h('td', null, `${amount((100 * line.bytes) / total)}%`),
            h('td', null, `${bytes(perSecond(line.bytes, period))}/s`),
            h('td', { title: `${line.bytes} bytes` }, whole(line.bytes)),
            h('td', null, line.count > 0 && amount(perSecond(line.count, period))),
            h('td', null, line.count > 0 && amount((8 * line.bytes) / line.count)),
        );
    const rows = sorted(classes).flatMap((each) => [
        row(each, 'class', swatch(each.name), colourOf(each.name)),
        ...sorted(each.members).map((member) => row(member, 'member', null, colourOf(each.name))),
    ]);
    const overhead = {
        name: 'Overhead',
        note: 'headers, acknowledgements and resending',
        bytes: rest,
        count: 0,
    };
    return h(
        'div',
        { class: 'scroll' },
        h(
            'table',
            { id: 'bandwidth' },
            h('caption', null, summary(period)),
            h(
                'thead',
                null,
                h(
                    'tr',
                    null,
                    heading('name', 'Class, field or call'),
                    h('td', null),
                    h('th', null, 'Share'),
                    h('th', null, 'Rate'),
                    heading('bytes', 'Bytes'),
                    heading('count', 'Times/s'),
                    heading('each', 'Bits each'),
                ),
            ),
            h('tbody', null, rows.slice(0, MAX_LINES), rest > 0 && row(overhead, 'class', null, 'var(--muted)')),
        ),
        rows.length > MAX_LINES && empty(`${whole(rows.length - MAX_LINES)} more rows are left out`),
    );
}

/** @param {Bandwidth} period */
function summary({ start, end, sent, received }) {
    const figure = (/** @type {string} */ id, /** @type {number} */ count) => h('b', { id }, whole(count));
    const amounts = isLive()
        ? [figure('sent', sent), ' bytes sent and ', figure('received', received), ' received']
        : [figure('sent', sent), ' bytes of values before compression'];
    return [amounts, `, from ${clock(start, 0)} to ${clock(end, 0)}`];
}

/**
 * A class's line and its members'.
 * @param {string} name
 * @param {Row[]} rows
 */
function group(name, rows) {
    const sum = (/** @type {Row[]} */ some) => ({
        bytes: some.reduce((total, row) => total + row.bits / 8, 0),
        count: some.reduce((total, row) => total + row.count, 0),
    });
    const [carried, openings] = [
        rows.filter((row) => row.kind !== 'opening'),
        rows.find((row) => row.kind === 'opening'),
    ];
    const members = carried.map((row) => ({ name: row.name, note: NOTES[row.kind], ...sum([row]) }));
    return { name, note: openings ? `${whole(openings.count)} opened` : '', members, ...sum(carried) };
}

/**
 * @template {Line} T
 * @param {T[]} lines
 */
function sorted(lines) {
    const [key, way] = view.sort.startsWith('-') ? [view.sort.slice(1), -1] : [view.sort, 1];
    const size = (/** @type {Line} */ line) =>
        key === 'count' ? line.count : key === 'each' ? line.bytes / (line.count || 1) : line.bytes;
    return lines.toSorted((a, b) => way * (key === 'name' ? a.name.localeCompare(b.name) : size(a) - size(b)));
}

/**
 * @param {string} key
 * @param {string} text
 */
function heading(key, text) {
    const order = view.sort === key ? 'ascending' : view.sort === `-${key}` ? 'descending' : undefined;
    const isNextDescending = order ? order === 'ascending' : key !== 'name';
    const onClick = () => show({ sort: isNextDescending ? `-${key}` : key });
    return h('th', { scope: 'col', 'aria-sort': order }, h('button', { id: `by-${key}`, onClick }, text));
}
