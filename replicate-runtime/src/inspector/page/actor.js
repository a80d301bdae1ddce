// The selected actor: why the client has it or not, and its fields with their recent past.

import { calls, correction } from './calls.js';
import { client, isFollowing, moment, reasonFor, sight } from './data.js';
import { clock } from './format.js';
import { actorLink, empty, shown, sparkline, swatch } from './parts.js';
import { seek } from './playback.js';
import { find, held } from './roster.js';
import { h } from './vendor/preact.js';
import { show, view } from './view.js';

/** How far back the server's trail reaches. */
const LENGTH = 10e6;
const MAX_HISTORY = 40;
const MOVEMENT = 'Movement';
const BUILT_IN = 'Built in';
/** A value that has changed so recently is marked. */
const FRESH = 300e3;
/** The built-in values that the server explains under another name. */
const EXPLAINED_AS = new Map([
    ...['location', 'velocity', 'rotation'].map((name) => /** @type {const} */ ([name, 'movement'])),
    ...['remote_role', 'is_hidden', 'is_player', 'teleports'].map((name) => /** @type {const} */ ([name, 'status'])),
]);

export function actor() {
    return h('aside', { id: 'actor', class: 'panel', 'aria-label': 'Selected actor' }, contents());
}

function contents() {
    if (!view.actor)
        return empty('No actor is selected', 'Pick one in the list or on the map to see its fields and their history.');
    const { trail, time = 0, roster } = moment.value ?? {};
    if (!moment.value || (trail && trail.actor !== view.actor)) return empty('Loading the actor…');
    if (!trail || trail.class === null)
        return empty(`There is no ${view.actor} at this time`, 'Move the playhead, or pick another actor.');

    const kind = roster?.classes[trail.class] ?? '';
    const groups = Map.groupBy(trail.fields, groupOf);
    const section = (/** @type {string} */ title) => [
        h('h3', null, title),
        h(
            'div',
            { class: 'fields' },
            groups.get(title)?.map((each) => field(each, time)),
        ),
    ];
    const titles = [...groups.keys()].filter((title) => title !== MOVEMENT && title !== BUILT_IN);
    const isCorrected = !isFollowing() && trail.calls.some((call) => call.is_correction && call.time === time);
    return [
        h(
            'div',
            { class: 'bar' },
            swatch(kind),
            h('h2', null, kind, ' ', h('bdi', null, find(view.actor)?.label)),
            h('small', null, view.actor),
            h(
                'button',
                {
                    class: 'plain',
                    title: 'Close (Esc)',
                    'aria-label': 'Close',
                    onClick: () => show({ actor: '', field: '' }),
                },
                '×',
            ),
        ),
        h(
            'div',
            { class: 'scroll', key: view.actor },
            trail.ended_at === null
                ? verdict()
                : h('div', { class: 'verdict' }, `It ended at ${clock(trail.ended_at)}. These were its last values.`),
            h('div', null, isCorrected && correction(trail)),
            [...titles, MOVEMENT].map(section),
            h('div', null, !isCorrected && correction(trail)),
            h('div', null, calls(trail)),
            section(BUILT_IN),
        ),
    ];
}

/** @param {Field} field */
function groupOf({ name, is_built_in }) {
    if (is_built_in) return EXPLAINED_AS.get(name) === 'movement' ? MOVEMENT : BUILT_IN;
    return name.includes('.') ? `Component ${name.slice(0, name.lastIndexOf('.'))}` : 'Fields';
}

/**
 * The server marks names with backticks.
 * @param {string} text
 */
function prose(text) {
    return text.split('`').map((part, place) => (place % 2 ? h('code', null, part) : part));
}

function verdict() {
    if (!client()) return null;
    const [reason, has] = [reasonFor(view.actor), held()?.has(view.actor)];
    if (!reason)
        return h(
            'div',
            { class: 'verdict' },
            sight.refusal ||
                (isFollowing() ? 'Asking the server…' : 'The server can explain only actors that exist now.'),
        );
    const state = reason.is_paused ? 'paused' : has ? 'has' : 'lacks';
    const why = prose(reason.relevancy.replace(/^it/, reason.decided_by ? 'it' : 'It'));
    return h(
        'div',
        { id: 'verdict', class: `verdict ${state}` },
        h('b', null, `Client ${client()} ${has ? 'has' : 'lacks'} this actor${isFollowing() ? '' : ' now'}`),
        h(
            'p',
            null,
            reason.decided_by && ['It is attached to ', actorLink(reason.decided_by), ', of which '],
            why,
            '.',
        ),
        h(
            'p',
            null,
            'Its channel is ',
            prose(reason.channel),
            reason.is_paused ? ', but paused, so nothing is sent.' : '.',
        ),
        reason.has_lost_owner && h('p', null, 'Its owner is gone, so nobody gets more of it than before.'),
    );
}

/**
 * @param {Field} field
 * @param {number} time
 */
function field({ name, is_built_in, values }, time) {
    const [since, value] = values[values.length - 1];
    const explained = (is_built_in && EXPLAINED_AS.get(name)) || name.replace(/\[\d+]$/, '');
    const reason = reasonFor(view.actor)?.fields.findLast((each) => each.name === explained);
    const [key, hasChanged] = [is_built_in ? `(${name})` : name, values.length > 1];
    const [isOpen, isRepeat] = [view.field === key, explained === 'movement' && name !== 'rotation'];
    const isPlotted = hasChanged && values.every(([, each]) => each.numbers?.length === value.numbers?.length);
    const line = (/** @type {number} */ part) =>
        values.map(([at, each]) => /** @type {[number, number]} */ ([at, each.numbers?.[part] ?? 0]));
    const state = reason && (reason.is_withheld ? 'lacks' : reason.is_current ? 'has' : 'paused');
    return h(
        'div',
        { key, class: hasChanged && time - since < FRESH ? 'field changed' : 'field', 'data-name': key },
        h(
            'button',
            {
                class: 'name',
                title: reason?.text ?? 'Show its history',
                'aria-expanded': isOpen,
                onClick: () => show({ field: isOpen ? '' : key }),
            },
            state && h('i', { class: `dot ${state}` }),
            name.slice(name.lastIndexOf('.') + 1),
        ),
        h('span', { class: 'value' }, shown(value)),
        isPlotted &&
            value.numbers &&
            sparkline(
                value.numbers.map((_, part) => line(part)),
                [time - LENGTH, time],
            ),
        reason &&
            (isOpen || (reason.is_withheld && !isRepeat)) &&
            h('small', { class: `why ${state}` }, prose(reason.text)),
        isOpen && history(values, time),
    );
}

/**
 * @param {Field['values']} values
 * @param {number} time
 */
function history(values, time) {
    const item = (/** @type {Field['values'][0]} */ [since, value]) =>
        h(
            'li',
            { key: since },
            since > time - LENGTH
                ? h('button', { class: 'link time', onClick: () => seek(since) }, clock(since))
                : h('span', { class: 'time' }, 'earlier'),
            shown(value),
        );
    return h('ol', { class: 'history' }, values.slice(-MAX_HISTORY).toReversed().map(item));
}
