// Keeps one of the server's answers fresh, with at most one request on its way.

import { redraw } from './view.js';

/** @typedef {Record<string, string | number | undefined>} Query */

const RETRY_MS = 1000;
const PATIENCE_MS = 15_000;

/** The server has answered, and said no. */
class Refusal extends Error {}

/**
 * @param {string} path
 * @param {Query} query
 */
export async function ask(path, query) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
    const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
    const response = await fetch(`${path}?${search}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Refusal(await response.text());
    return response.json();
}

/** @template T */
export class Source {
    /** @type {T | undefined} */
    #value;
    #refusal = '';
    #isLost = false;
    #path;
    #key = '';
    #subject = '';
    #isAsking = false;
    #answeredAt = 0;
    #took = 0;

    /** @param {string} path */
    constructor(path) {
        this.#path = path;
    }

    get value() {
        return this.#value;
    }

    /** Why the server gave no value, in its words. */
    get refusal() {
        return this.#refusal;
    }

    /** Whether the server could not be reached. */
    get isLost() {
        return this.#isLost;
    }

    /**
     * Asks if the query has changed, or the answer is older than `maxAge`. Slow answers are asked for less often.
     * @param {Query} query An answer about another `client` is dropped at once.
     * @param {number} maxAge In milliseconds.
     */
    refresh(query, maxAge) {
        if (this.#subject !== String(query.client ?? '')) {
            [this.#subject, this.#value, this.#refusal] = [String(query.client ?? ''), undefined, ''];
        }
        const [key, age] = [JSON.stringify(query), performance.now() - this.#answeredAt];
        const isOld = age > (this.#isLost || this.#refusal ? RETRY_MS : Math.max(maxAge, 4 * this.#took));
        if (!this.#isAsking && (isOld || (key !== this.#key && !this.#isLost))) {
            this.#key = key;
            void this.#ask(query);
        }
    }

    /** @param {Query} query */
    async #ask(query) {
        const [start, subject] = [performance.now(), this.#subject];
        this.#isAsking = true;
        try {
            const value = await ask(this.#path, query);
            if (subject === this.#subject) [this.#value, this.#refusal, this.#isLost] = [value, '', false];
        } catch (error) {
            this.#isLost = !(error instanceof Refusal);
            if (error instanceof Refusal && subject === this.#subject) this.#refusal = error.message;
        }
        this.#isAsking = false;
        this.#answeredAt = performance.now();
        this.#took = this.#answeredAt - start;
        redraw();
    }
}
