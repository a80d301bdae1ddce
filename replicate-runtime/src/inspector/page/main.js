// Runs the page. In each frame it moves the playhead, asks for what is missing, and draws what has changed.
// A hidden tab has no frames, and so asks for nothing.

import { app } from './app.js';
import { refresh } from './data.js';
import { onKey } from './keys.js';
import { isScrolling, visibleRows } from './list.js';
import { advance } from './playback.js';
import { render } from './vendor/preact.js';
import { readUrl, redraw, takeRedraw, view } from './view.js';

const LONGEST_FRAME_MS = 250;

const root = document.getElementById('app') ?? document.body;
let lastFrame = 0;

/** @param {number} time */
function frame(time) {
    requestAnimationFrame(frame);
    advance(Math.min(time - lastFrame, LONGEST_FRAME_MS));
    lastFrame = time;
    if (!isScrolling()) refresh(visibleRows().actors.map((actor) => actor.id));
    if (takeRedraw()) {
        document.documentElement.dataset.theme = view.theme;
        render(app(), root);
    }
}

addEventListener('hashchange', readUrl);
addEventListener('keydown', onKey);
addEventListener('resize', redraw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
readUrl();
requestAnimationFrame(frame);
