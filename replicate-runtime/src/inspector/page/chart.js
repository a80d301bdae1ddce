// The timeline's chart: rates as lines, and under them a lane for each kind of event.

import { bytes, clock, perSecond, whole } from './format.js';
import { themeColour } from './parts.js';

/** The style sheet puts the playhead's track between these margins. */
const MARGIN = 76;
const LANE_HEIGHT = 14;
const AXIS_HEIGHT = 24;
const FONT = '11px system-ui, sans-serif';
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400, 864_000];

/** @type {Record<string, [label: string, kinds: EventKind[]][]>} */
const LANES = {
    live: [
        ['joins', ['join', 'leave']],
        ['problems', ['problem']],
        ['corrections', ['correction']],
    ],
    demo: [
        ['spawns', ['spawn']],
        ['corrections', ['correction']],
    ],
};

/** @type {{ plot: uPlot, look: string, overview?: Overview } | undefined} */
let chart;

/**
 * @param {HTMLElement} holder
 * @param {Overview} overview
 * @param {Span} span
 */
export function drawChart(holder, overview, [start, end]) {
    const look = [themeColour('text'), holder.clientWidth, holder.clientHeight, overview.is_live].join();
    if (chart?.look !== look || !holder.contains(chart.plot.root)) {
        chart?.plot.destroy();
        chart = {
            plot: new uPlot(options(holder, LANES[overview.is_live ? 'live' : 'demo']), undefined, holder),
            look,
        };
    }
    const { plot } = chart;
    const range = { min: start / 1e6, max: Math.max(end, start + 1) / 1e6 };
    if (chart.overview !== overview) {
        chart.overview = overview;
        // The first period is given twice, so that the lines start where it does.
        const points = [...overview.points.slice(0, 1), ...overview.points];
        const rates = (/** @type {'sent' | 'received' | 'calls'} */ key) => points.map((it) => perSecond(it[key], it));
        const times = points.map((point, place) => (place ? point.end : point.start) / 1e6);
        plot.setData([times, rates('sent'), overview.is_live ? rates('received') : [], rates('calls')], false);
        plot.setScale('x', range);
    } else if (plot.scales.x.max !== range.max) {
        plot.setScale('x', range);
    }
}

/**
 * @param {HTMLElement} holder
 * @param {(typeof LANES)[string]} lanes
 * @returns {uPlot.Options}
 */
function options(holder, lanes) {
    const [muted, sent] = [themeColour('muted'), themeColour('sent')];
    const axis = { stroke: muted, font: FONT, ticks: { show: false }, grid: { stroke: themeColour('line'), width: 1 } };
    const side = { ...axis, size: MARGIN, space: 15 };
    /** @type {uPlot.Scale} */
    const fromZero = { range: (_plot, _least, most) => [0, (most || 1) * 1.1] };
    const line = { width: 1.5, points: { show: false } };
    const below = lanes.length * LANE_HEIGHT + 6;
    return {
        width: holder.clientWidth,
        height: holder.clientHeight,
        padding: [6, 0, 0, 0],
        legend: { show: false },
        cursor: { show: false },
        scales: { x: { time: false }, bytes: fromZero, calls: fromZero },
        series: [
            {},
            { ...line, scale: 'bytes', stroke: sent, fill: sent.replace('rgb', 'rgba').replace(')', ', 0.16)') },
            { ...line, scale: 'bytes', stroke: themeColour('received') },
            { ...line, scale: 'calls', stroke: themeColour('calls'), dash: [4, 3] },
        ],
        axes: [
            {
                ...axis,
                size: below + AXIS_HEIGHT - 6,
                gap: below,
                space: 80,
                incrs: TIME_STEPS,
                values: (_, at) => at.map((time) => clock(time * 1e6, 0)),
            },
            { ...side, scale: 'bytes', values: (_, at) => at.map((rate) => `${bytes(rate)}/s`) },
            {
                ...side,
                scale: 'calls',
                side: 1,
                grid: { show: false },
                values: (_, at) => at.map((rate) => (rate % 1 ? '' : `${whole(rate)} calls/s`)),
            },
        ],
        hooks: { draw: [(plot) => lanes.forEach((lane, place) => drawLane(plot, lane, place))] },
    };
}

/**
 * @param {uPlot} plot
 * @param {[label: string, kinds: EventKind[]]} lane
 * @param {number} place
 */
function drawLane(plot, [label, kinds], place) {
    const [{ ctx, bbox }, ratio, points] = [plot, uPlot.pxRatio, chart?.overview?.points ?? []];
    const [top, height] = [bbox.top + bbox.height + (8 + place * LANE_HEIGHT) * ratio, (LANE_HEIGHT - 5) * ratio];
    const x = (/** @type {number} */ time) =>
        Math.min(Math.max(plot.valToPos(time / 1e6, 'x', true), bbox.left), bbox.left + bbox.width);
    ctx.save();
    Object.assign(ctx, { fillStyle: themeColour('muted'), textAlign: 'right', textBaseline: 'middle' });
    ctx.fillText(label, bbox.left - 6 * ratio, top + height / 2);
    ctx.fillStyle = themeColour('sunken');
    ctx.fillRect(bbox.left, top, bbox.width, height);
    for (const kind of kinds) {
        const most = points.reduce((high, point) => Math.max(high, point.events[kind] ?? 0), 1);
        ctx.fillStyle = themeColour(kind);
        for (const { start, end, events } of points.filter((point) => point.events[kind])) {
            ctx.globalAlpha = 0.35 + (0.65 * (events[kind] ?? 0)) / most;
            ctx.fillRect(x(start), top, Math.max(x(end) - x(start) - ratio, 2 * ratio), height);
        }
    }
    ctx.restore();
}
