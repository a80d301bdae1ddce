// The map: what part of the world it shows, and the mouse and keys that change that.

import { isFollowing, knownSight, moment } from './data.js';
import { paint } from './map-painter.js';
import { empty, menu, swatch } from './parts.js';
import { find, held, matching, roster } from './roster.js';
import { h } from './vendor/preact.js';
import { redraw, show, view } from './view.js';

const MARGIN = 44;
const PICKING_DISTANCE = 14;
const MAX_LEGEND = 12;

/** The least and greatest coordinates so far. They only grow, so that the map holds still. */
let bounds = { low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] };
/** @type {Actor[] | undefined} */
let measured;
/** The viewer's own zoom, and shift in pixels. */
let camera = { zoom: 1, x: 0, y: 0 };
let dragged = 0;
/** @type {unknown[]} */
let painted = [];

export function map() {
    measure(roster().all);
    const isPlaceless = bounds.low.every((low, axis) => low === 0 && bounds.high[axis] === 0);
    const kinds = roster()
        .kinds.slice(0, MAX_LEGEND)
        .map((kind) =>
            h(
                'button',
                {
                    'aria-pressed': view.class === kind,
                    onClick: () => show({ class: view.class === kind ? '' : kind }),
                },
                swatch(kind),
                kind,
            ),
        );
    const label = 'Map of the actors. The arrow keys move it, + and - zoom, and 0 fits it.';
    const ref = (/** @type {HTMLCanvasElement | null} */ canvas) => canvas && draw(canvas);
    return h(
        'div',
        { class: 'map' },
        h('canvas', {
            id: 'map',
            tabIndex: 0,
            role: 'img',
            'aria-label': label,
            ref,
            onWheel,
            onPointerDown,
            onPointerMove,
            onClick,
            onKeyDown,
        }),
        h('div', { class: 'kinds' }, kinds),
        isPlaceless && empty('No actor has a location', 'The list has them all.'),
    );
}

export function mapTools() {
    return [
        menu('plane', 'Axes', [
            ['', 'Axes: automatic'],
            ['xy', 'X and Y'],
            ['xz', 'X and Z'],
        ]),
        h('button', { title: 'Show every actor (0)', onClick: fit }, 'Fit'),
    ];
}

function fit() {
    bounds = { low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] };
    [measured, camera] = [undefined, { zoom: 1, x: 0, y: 0 }];
    redraw();
}

/** @param {Actor[]} actors */
function measure(actors) {
    if (actors === measured) return;
    measured = actors;
    for (const { at } of actors) {
        for (let axis = 0; axis < 3; axis++) {
            bounds.low[axis] = Math.min(bounds.low[axis], at[axis]);
            bounds.high[axis] = Math.max(bounds.high[axis], at[axis]);
        }
    }
}

/** @param {HTMLElement} canvas */
function projection({ clientWidth: width, clientHeight: height }) {
    const extent = (/** @type {number} */ axis) => Math.max(bounds.high[axis] - bounds.low[axis], 0);
    const middle = (/** @type {number} */ axis) => (bounds.high[axis] + bounds.low[axis]) / 2 || 0;
    const up = view.plane === 'xz' || (view.plane === '' && extent(2) > extent(1)) ? 2 : 1;
    const room = (/** @type {number} */ pixels, /** @type {number} */ axis) =>
        Math.max(pixels - 2 * MARGIN, 1) / (extent(axis) || 1);
    const scale = Math.min(room(width, 0), room(height, up)) * camera.zoom;
    const [left, top] = [width / 2 + camera.x - middle(0) * scale, height / 2 + camera.y + middle(up) * scale];
    /** @type {(at: number[]) => [number, number]} */
    const project = (at) => [left + at[0] * scale, top - at[up] * scale];
    return { project, scale, showsYaw: up === 1 };
}

/** @param {HTMLCanvasElement} canvas */
function draw(canvas) {
    const [actors, { clientWidth, clientHeight }, pen] = [matching(), canvas, canvas.getContext('2d')];
    const inputs = [
        canvas,
        actors,
        held(),
        camera,
        view.actor,
        view.plane,
        clientWidth,
        clientHeight,
        getComputedStyle(canvas).color,
    ];
    if (!pen || inputs.every((input, place) => input === painted[place])) return;
    painted = inputs;
    [canvas.width, canvas.height] = [clientWidth * devicePixelRatio, clientHeight * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    const trail = moment.value?.trail?.actor === view.actor ? moment.value.trail : undefined;
    const path = trail?.fields.find((field) => field.is_built_in && field.name === 'location')?.values ?? [];
    paint(pen, {
        actors,
        held: held(),
        selected: find(view.actor),
        path: path.map(([, value]) => value.numbers ?? [0, 0, 0]),
        viewers: (isFollowing() && knownSight()?.viewers) || [],
        ...projection(canvas),
    });
}

/**
 * Shifts by so many pixels, after zooming about the middle.
 * @param {number} x
 * @param {number} y
 */
function move(x, y, factor = 1) {
    const zoom = camera.zoom * factor;
    if (zoom > 0.1 && zoom < 1e5) camera = { zoom, x: camera.x * factor + x, y: camera.y * factor + y };
    redraw();
}

/** @param {WheelEvent & { target: HTMLElement }} event */
function onWheel(event) {
    event.preventDefault();
    const [factor, { clientWidth, clientHeight }] = [Math.exp(-event.deltaY / 500), event.target];
    move((event.offsetX - clientWidth / 2) * (1 - factor), (event.offsetY - clientHeight / 2) * (1 - factor), factor);
}

/** @param {PointerEvent & { target: HTMLElement }} event */
function onPointerDown(event) {
    dragged = 0;
    event.target.setPointerCapture(event.pointerId);
}

/** @param {PointerEvent} event */
function onPointerMove({ buttons, movementX, movementY }) {
    if (buttons !== 1) return;
    dragged += Math.hypot(movementX, movementY);
    move(movementX, movementY);
}

/** @param {MouseEvent & { target: HTMLElement }} event */
function onClick({ target, offsetX, offsetY }) {
    if (dragged > 4) return;
    const { project } = projection(target);
    let nearest = { actor: '', distance: PICKING_DISTANCE };
    for (const { id, at } of matching()) {
        const [x, y] = project(at);
        const distance = Math.hypot(x - offsetX, y - offsetY);
        if (distance < nearest.distance) nearest = { actor: id, distance };
    }
    show({ actor: nearest.actor, field: '' });
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
    ArrowLeft: () => move(60, 0),
    ArrowRight: () => move(-60, 0),
    ArrowUp: () => move(0, 60),
    ArrowDown: () => move(0, -60),
    '+': () => move(0, 0, 1.4),
    '=': () => move(0, 0, 1.4),
    '-': () => move(0, 0, 1 / 1.4),
    0: fit,
};

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : KEYS[event.key];
    if (!action) return;
    event.preventDefault();
    action();
}
