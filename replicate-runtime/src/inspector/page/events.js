// The last joins, problems and corrections up to the playhead.

import { events as source, isLive } from './data.js';
import { clock, counted } from './format.js';
import { empty, menu } from './parts.js';
import { seek } from './playback.js';
import { describe } from './roster.js';
import { h } from './vendor/preact.js';
import { show } from './view.js';

/** @type {Record<EventKind, (event: Happening) => string>} */
const WORDS = {
    join: ({ connection }) => `Client ${connection} joined`,
    leave: ({ connection }) => `Client ${connection} left`,
    problem: ({ count, name }) =>
        `${counted(count, 'problem')} of the kind “${name.replaceAll('_', ' ')}” on the server, within a second`,
    correction: ({ connection, actor }) =>
        `${describe(actor ?? '')} was corrected${connection ? ` on client ${connection}` : ''}`,
    spawn: ({ count, name }) => `${counted(count, 'actor')} of the class ${name} appeared`,
};

export function eventTools() {
    /** @type {[string, string][]} */
    const kinds = isLive()
        ? [
              ['join', 'Joins'],
              ['leave', 'Leaves'],
              ['problem', 'Problems'],
          ]
        : [['spawn', 'Spawns']];
    return menu('kind', 'Kind of event', [['', 'All events'], ...kinds, ['correction', 'Corrections']]);
}

export function events() {
    if (!source.value) return empty(source.refusal || 'Loading events…');
    if (source.value.length === 0) return empty('No events', 'There has been none of this kind up to the playhead.');
    return h('ol', { id: 'events', class: 'scroll' }, source.value.map(item));
}

/** @param {Happening} event */
function item(event) {
    const onClick = () => {
        seek(event.time);
        if (event.actor) show({ actor: event.actor, field: '' });
    };
    return h(
        'li',
        { key: [event.time, event.kind, event.name, event.connection, event.actor].join() },
        h(
            'button',
            { onClick },
            h('time', null, clock(event.time)),
            h('i', { class: 'swatch', style: { background: `var(--${event.kind})` } }),
            WORDS[event.kind](event),
        ),
    );
}
