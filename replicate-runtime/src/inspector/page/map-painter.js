// Draws actors on the map's canvas.

import { amount } from './format.js';
import { themeColour } from './parts.js';
import { colourOf } from './roster.js';

/**
 * @typedef {object} Scene
 * @property {Actor[]} actors
 * @property {Set<string> | undefined} held Others are drawn hollow.
 * @property {Actor | undefined} selected
 * @property {number[][]} path Where that has been.
 * @property {Vector[]} viewers
 * @property {(at: number[]) => [number, number]} project To the canvas's pixels.
 * @property {number} scale Pixels for each unit.
 * @property {boolean} showsYaw
 */

/** With more actors than this, each is a plain dot. */
const MAX_DETAILED = 1000;
const MAX_LABELS = 60;
const TURN = 2 * Math.PI;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function paint(pen, scene) {
    pen.font = '500 11px system-ui, sans-serif';
    grid(pen, scene);
    for (const at of scene.viewers) glow(pen, scene.project(at));
    if (scene.selected) {
        pen.beginPath();
        for (const at of scene.path) pen.lineTo(...scene.project(at));
        Object.assign(pen, {
            strokeStyle: colourOf(scene.selected.kind),
            lineWidth: 2,
            lineJoin: 'round',
            globalAlpha: 0.55,
        });
        pen.stroke();
    }
    const draw = scene.actors.length > MAX_DETAILED ? dots : markers;
    for (const [kind, actors] of Map.groupBy(scene.actors, (actor) => actor.kind)) {
        pen.fillStyle = pen.strokeStyle = colourOf(kind);
        draw(pen, scene, actors);
    }
    pen.globalAlpha = 1;
    labels(pen, scene);
    if (scene.selected) {
        Object.assign(pen, { strokeStyle: themeColour('text'), lineWidth: 1.5 });
        circle(pen, scene.project(scene.selected.at), 11);
        pen.stroke();
    }
}

/** @type {(pen: CanvasRenderingContext2D, at: [number, number], radius: number) => void} */
function circle(pen, [x, y], radius) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, TURN);
}

/** @type {(pen: CanvasRenderingContext2D, scene: Scene) => void} */
function grid(pen, { project, scale }) {
    const { clientWidth: width, clientHeight: height } = pen.canvas;
    const power = 10 ** Math.floor(Math.log10(40 / scale));
    const units = power * ([1, 2, 5].find((times) => times * power * scale >= 40) ?? 10);
    const [[originX, originY], step] = [project([0, 0, 0]), units * scale];
    if (!(step >= 1)) return;
    pen.fillStyle = themeColour('line');
    for (let x = originX % step; x < width; x += step) pen.fillRect(Math.round(x), 0, 1, height);
    for (let y = originY % step; y < height; y += step) pen.fillRect(0, Math.round(y), width, 1);
    Object.assign(pen, { fillStyle: themeColour('muted'), textAlign: 'right' });
    pen.fillRect(width - 12 - step, height - 12, step, 2);
    pen.fillText(`${units < 1 ? units.toPrecision(1) : amount(units)} units`, width - 12, height - 18);
}

/** @type {(pen: CanvasRenderingContext2D, at: [number, number]) => void} */
function glow(pen, at) {
    Object.assign(pen, { fillStyle: themeColour('accent'), globalAlpha: 0.09 });
    for (const radius of [20, 34, 50]) {
        circle(pen, at, radius);
        pen.fill();
    }
}

/** @type {(pen: CanvasRenderingContext2D, scene: Scene, actors: Actor[]) => void} */
function dots(pen, { project, held }, actors) {
    for (const { id, at } of actors) {
        const [x, y] = project(at);
        pen.globalAlpha = held?.has(id) === false ? 0.2 : 1;
        pen.fillRect(Math.round(x) - 1, Math.round(y) - 1, 2, 2);
    }
}

/** @type {(pen: CanvasRenderingContext2D, scene: Scene, actors: Actor[]) => void} */
function markers(pen, { project, held, showsYaw }, actors) {
    pen.lineWidth = 1.5;
    for (const { id, at, yaw } of actors) {
        const [[x, y], isLacking, angle] = [project(at), held?.has(id) === false, (-yaw / 65_536) * TURN];
        pen.globalAlpha = isLacking ? 0.7 : 1;
        circle(pen, [x, y], isLacking ? 4.5 : 5.5);
        if (showsYaw && yaw !== 0) {
            const tip = (/** @type {number} */ turn, /** @type {number} */ reach) =>
                pen.lineTo(x + Math.cos(angle + turn) * reach, y + Math.sin(angle + turn) * reach);
            pen.moveTo(x + Math.cos(angle - 0.45) * 7.5, y + Math.sin(angle - 0.45) * 7.5);
            tip(0, 12);
            tip(0.45, 7.5);
        }
        if (isLacking) pen.stroke();
        else pen.fill();
    }
}

/**
 * Names the selected actor, and others if they are few, unless that would cover another name.
 * @type {(pen: CanvasRenderingContext2D, scene: Scene) => void}
 */
function labels(pen, { actors, selected, project }) {
    const labelled = actors.filter((actor) => actor.label);
    const others = [labelled, actors].flatMap((some) => (some.length > MAX_LABELS ? [] : some.toReversed()));
    /** @type {[number, number][]} */
    const taken = [];
    Object.assign(pen, { strokeStyle: themeColour('sunken'), lineWidth: 3, textAlign: 'center' });
    const [strong, weak] = [themeColour('text'), themeColour('muted')];
    for (const { id, label, kind, at } of selected ? [selected, ...others] : others) {
        const [x, y] = project(at);
        if (taken.some(([otherX, otherY]) => Math.abs(otherX - x) < 50 && Math.abs(otherY - y) < 14)) continue;
        taken.push([x, y]);
        pen.fillStyle = label || id === selected?.id ? strong : weak;
        pen.strokeText(label || kind, x, y - 16);
        pen.fillText(label || kind, x, y - 16);
    }
}
