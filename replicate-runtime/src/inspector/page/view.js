// What is being looked at. It lives in the URL, so that a view can be reloaded.

const DEFAULTS = {
    /** In seconds. Empty means the present of a live server, and the start of a demo. */
    at: '',
    actor: '',
    field: '',
    client: '',
    only: '',
    search: '',
    class: '',
    owner: '',
    room: '',
    tab: 'map',
    plane: '',
    over: '10',
    sort: '-bytes',
    kind: '',
    theme: '',
};
/** Browsers refuse a page that rewrites its URL in every frame. */
const URL_DELAY_MS = 120;

/** @typedef {typeof DEFAULTS} View */

const KEYS = /** @type {(keyof View)[]} */ (Object.keys(DEFAULTS));
const current = { ...DEFAULTS };
let isUrlStale = false;
let isDirty = true;

/** @type {Readonly<View>} */
export const view = current;

/** @param {Partial<View>} changes */
export function show(changes) {
    Object.assign(current, changes);
    redraw();
    if (!isUrlStale) setTimeout(writeUrl, URL_DELAY_MS);
    isUrlStale = true;
}

/** Asks for the page to be drawn in the next frame. */
export function redraw() {
    isDirty = true;
}

/** Whether that has been asked for since the last call. */
export function takeRedraw() {
    const wasDirty = isDirty;
    isDirty = false;
    return wasDirty;
}

export function readUrl() {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const key of KEYS) current[key] = given.get(key) ?? DEFAULTS[key];
    redraw();
}

function writeUrl() {
    isUrlStale = false;
    const changed = KEYS.filter((key) => current[key] !== DEFAULTS[key]).map((key) => [key, current[key]]);
    history.replaceState(null, '', `#${new URLSearchParams(changed)}`);
}

/** The time that is asked for, in microseconds. */
export function chosenTime() {
    const seconds = Number.parseFloat(view.at);
    return seconds >= 0 && seconds < 9e9 ? Math.round(seconds * 1e6) : undefined;
}

/** @param {number} time */
export function showTime(time) {
    show({ at: String(Math.round(time) / 1e6) });
}
