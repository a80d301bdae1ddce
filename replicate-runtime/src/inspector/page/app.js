// The page as a whole.

import { actor } from './actor.js';
import { bandwidth, bandwidthTools } from './bandwidth.js';
import { health } from './client.js';
import { moment, overview as source } from './data.js';
import { events, eventTools } from './events.js';
import { keyHelp } from './keys.js';
import { list } from './list.js';
import { map, mapTools } from './map.js';
import { empty, menu, switches } from './parts.js';
import { timeline } from './timeline.js';
import { h } from './vendor/preact.js';
import { view } from './view.js';

const TABS = new Map([
    ['map', { title: 'Map', body: map, tools: mapTools }],
    ['bandwidth', { title: 'Bandwidth', body: bandwidth, tools: bandwidthTools }],
    ['events', { title: 'Events', body: events, tools: eventTools }],
]);
const LOST = 'The program does not answer. It may have ended; if you start it again, open the new link that it prints.';

export function app() {
    const overview = source.value;
    const trouble = source.isLost ? LOST : source.refusal;
    const warning =
        overview &&
        (trouble || moment.refusal || (overview.problem && `The timeline stops early: ${overview.problem}.`));
    return [
        header(overview),
        h('div', { id: 'warning', role: 'alert' }, warning),
        overview
            ? [list(), centre(overview), actor(), timeline(overview)]
            : empty(trouble ? 'Nothing to show' : 'Connecting…', trouble),
        h('i', { id: 'colour-probe' }),
    ];
}

/** @param {Overview | undefined} overview */
function header(overview) {
    /** @type {[string, string][]} */
    const clients = (overview?.clients ?? []).map(([id, isPresent]) => [
        String(id),
        `Client ${id}${isPresent ? '' : ' (left)'}`,
    ]);
    const [state, words] = status(overview);
    return h(
        'header',
        null,
        h('img', { src: 'icon.svg', alt: '' }),
        h('h1', null, 'replicate ', h('span', null, 'inspector')),
        h('span', { id: 'status', class: `tag ${state}` }, words),
        h(
            'bdi',
            { class: 'title' },
            overview?.title && (overview.is_live ? `version ${overview.title}` : overview.title),
        ),
        overview?.is_live && h('label', null, 'See as', menu('client', 'See as', [['', 'The server'], ...clients])),
        menu('theme', 'Theme', [
            ['', 'System theme'],
            ['light', 'Light'],
            ['dark', 'Dark'],
        ]),
        keyHelp(),
    );
}

/** @param {Overview | undefined} overview */
function status(overview) {
    if (source.isLost || source.refusal) return ['lacks', 'Disconnected'];
    if (!overview) return ['', 'Connecting'];
    if (overview.is_live) return ['has', 'Live server'];
    if (overview.is_complete) return overview.is_cut_off ? ['paused', 'Demo, cut off'] : ['', 'Demo'];
    return [
        'paused',
        `Reading the demo: ${Math.floor((100 * (overview.points.at(-1)?.end ?? 0)) / (overview.span[1] || 1))}%`,
    ];
}

/** @param {Overview} overview */
function centre(overview) {
    const { body, tools } = TABS.get(view.tab) ?? { body: map, tools: mapTools };
    return h(
        'main',
        { class: 'panel' },
        h(
            'div',
            { class: 'bar' },
            switches(
                'tab',
                'What to show',
                [...TABS].map(([name, { title }]) => [name, title]),
            ),
            h('span', { class: 'tools' }, tools()),
        ),
        health(overview),
        body(),
    );
}
