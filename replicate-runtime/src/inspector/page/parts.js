// Small pieces that several panels use.

import { colourOf, describe } from './roster.js';
import { h } from './vendor/preact.js';
import { show, view } from './view.js';

/** @import { Child } from './vendor/preact.js' */
/** @import { View } from './view.js' */

/**
 * Says why there is nothing to show.
 * @param {string} title
 * @param {Child[]} rest
 */
export function empty(title, ...rest) {
    return h('div', { class: 'empty' }, h('strong', null, title), rest.length > 0 && h('p', null, rest));
}

/** @param {string} kind */
export function swatch(kind) {
    return h('i', { class: 'swatch', style: { background: colourOf(kind) } });
}

/** @param {string} id */
export function actorLink(id) {
    return h('button', { class: 'link', onClick: () => show({ actor: id, field: '' }) }, describe(id));
}

/** @param {Shown} value */
export function shown({ text, numbers, is_actor }) {
    if (is_actor) return actorLink(text);
    const isVector = numbers && numbers.length > 1 && numbers.every((part) => Math.abs(part) < 1e15);
    return h(
        'span',
        { title: text },
        isVector ? numbers.map((part) => Number(part.toFixed(2))).join(', ') : text || '""',
    );
}

/**
 * A menu for one part of the view. A choice from the URL that is not on offer is added, so that it can be undone.
 * @param {keyof View} key
 * @param {string} label
 * @param {[value: string, text: string][]} options
 */
export function menu(key, label, options) {
    const all = options.some(([value]) => value === view[key]) ? options : [...options, [view[key], view[key]]];
    const onChange = (/** @type {{ target: HTMLSelectElement }} */ event) => show({ [key]: event.target.value });
    const items = all.map(([value, text]) => h('option', { key: value, value }, text));
    return h('select', { id: key, 'aria-label': label, value: view[key], onChange }, items);
}

/**
 * Buttons of which one is pressed.
 * @param {keyof View} key
 * @param {string} label
 * @param {[value: string, text: string][]} options
 */
export function switches(key, label, options) {
    const button = (/** @type {[string, string]} */ [value, text]) =>
        h('button', { value, 'aria-pressed': view[key] === value, onClick: () => show({ [key]: value }) }, text);
    return h('div', { id: key, class: 'switches', role: 'group', 'aria-label': label }, options.map(button));
}

/**
 * Values that each hold until the next. Lines share one scale.
 * @param {[time: number, value: number][][]} lines
 * @param {Span} span
 * @param {number} [floor] A value that the scale includes.
 */
export function sparkline(lines, [start, end], floor) {
    const values = lines.flatMap((line) => line.map(([, value]) => value)).concat(floor ?? []);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const x = (/** @type {number} */ time) => Math.max(0, (100 * (time - start)) / (end - start || 1)).toFixed(1);
    const y = (/** @type {number} */ value) => (high > low ? 19 - (18 * (value - low)) / (high - low) : 19).toFixed(1);
    const paths = lines.map((line) => {
        const steps = line.map(([time, value], place) =>
            place ? `H${x(time)}V${y(value)}` : `M${x(time)} ${y(value)}`,
        );
        return steps.length > 0 && h('path', { d: `${steps.join('')}H100` });
    });
    return h('svg', { class: 'spark', viewBox: '0 0 100 20', preserveAspectRatio: 'none', 'aria-hidden': true }, paths);
}

/** @param {string} path On a grid of 16 by 16. */
export function icon(path) {
    return h('svg', { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: path }));
}

/**
 * The value of one of the style sheet's colours, for a canvas.
 * @param {string} name
 */
export function themeColour(name) {
    const probe = document.getElementById('colour-probe');
    probe?.style.setProperty('color', `var(--${name})`);
    return probe ? getComputedStyle(probe).color : 'grey';
}
