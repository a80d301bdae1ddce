// Numbers in words.

/**
 * @param {number} time In microseconds.
 * @param {number} digits After the seconds.
 */
export function clock(time, digits = 2) {
    const ticks = Math.floor(time / 10 ** (6 - digits));
    const seconds = Math.floor(ticks / 10 ** digits);
    const two = (/** @type {number} */ part) => String(part % 60).padStart(2, '0');
    const minutes = Math.floor(seconds / 60);
    const whole = `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(seconds)}`;
    return digits ? `${whole}.${String(ticks % 10 ** digits).padStart(digits, '0')}` : whole;
}

/** @param {number} count */
export function bytes(count) {
    const step = Math.min(3, Math.max(0, Math.floor(Math.log10(count || 1) / 3)));
    return `${amount(count / 1000 ** step)} ${['B', 'kB', 'MB', 'GB'][step]}`;
}

/** @param {number} value */
export function amount(value) {
    return value.toLocaleString('en', { maximumFractionDigits: Math.abs(value) < 100 ? 1 : 0 });
}

/** @param {number} value */
export function whole(value) {
    return Math.round(value).toLocaleString('en');
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * An amount as a rate.
 * @param {number} total
 * @param {{ start: number, end: number }} period
 */
export function perSecond(total, { start, end }) {
    return end > start ? (total * 1e6) / (end - start) : 0;
}
