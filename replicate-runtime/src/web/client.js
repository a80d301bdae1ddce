// The browser's half of `WebClient`.
//
// A client opens a WebSocket, and the server's first message is its pinned address. The client tries WebTransport there.
// If that works it closes the WebSocket, and if not it sends a text to say that it stays. From then on a binary message is a
// packet, and a text is a farewell.

/** The kinds of event, as `client.rs` numbers them. */
const [NOTHING, CONNECTED, PACKET, CLOSED, FAILED] = [0, 1, 2, 3, 4];
const EMPTY = new Uint8Array();

/** How long WebTransport may take where there is a WebSocket to fall back on, and where there is none. */
const [FALLBACK_MS, GIVE_UP_MS] = [2000, 10_000];
/** A game that has not polled for this long is not ticking, and packets of this age are of no use to it. */
const PAUSED_MS = 1500;
/** What may wait for the game, and for the network. The rest is lost like any packet. */
const [MAX_EVENTS, MAX_UNSENT_PACKETS, MAX_UNSENT_BYTES] = [8192, 256, 64 << 10];
/** As in the module `transport`. */
const [MAX_PACKET_BYTES, STILL_HERE] = [1150, Uint8Array.of(0)];

/** @typedef {{ url: URL, hashes?: Uint8Array<ArrayBuffer>[] }} Address */
/** @typedef {{ send(packet: Uint8Array<ArrayBuffer>): void, close(farewell: string): void }} Carrier */

/**
 * Reads a link or a pinned address, as people paste them.
 * @param {string} pasted
 * @returns {Address}
 */
function parse(pasted) {
  const text = pasted.replace(/[\s\p{C}]/gu, "").replace(/^["'`‘’“”„«»<(]+|["'`‘’“”«»>),;.]+$/g, "");
  const isLink = text.startsWith("/") || text.includes("://");
  const [place, pins] = text.split("#");
  const url = text ? URL.parse(isLink ? place : `https://${place}`, location.href) : null;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error(`${JSON.stringify(text.slice(0, 100))} is not a link like \`https://play.example.com:7777\``);
  }
  if (!isLink && pins !== undefined) {
    if (!/^[0-9a-f]{64},[0-9a-f]{64}$/i.test(pins)) {
      throw new Error("a browser needs the server's link or its whole pinned address, and cannot use a native join string");
    }
    const bytes = (/** @type {string} */ hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
    return { url, hashes: pins.split(",").map(bytes) };
  }
  const isLocal = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/.test(url.hostname);
  if (url.protocol === "http:" && !isLocal) {
    throw new Error(`${url.origin} is not encrypted: use the server's \`https\` link`);
  }
  return { url: isLocal && !isLink ? new URL(`http://${place}`) : url };
}

/** @param {unknown} error */
const describe = (error) => (error instanceof Error ? error.message : String(error));

export class Connection {
  /** @type {Address | undefined} Until connecting has begun. */
  #address;
  /** @type {string | undefined} */
  #mistake;
  /** @type {Carrier | undefined} */
  #carrier;
  /** @type {{ kind: number, bytes: Uint8Array, at: number }[]} */
  #events = [];
  /** @type {Uint8Array} */
  #payload = EMPTY;
  #polledAt = 0;
  #ended = new AbortController();

  /** @param {string} address */
  constructor(address) {
    try {
      this.#address = parse(address);
    } catch (error) {
      this.#mistake = describe(error);
    }
  }

  mistake() {
    return this.#mistake;
  }

  /** Takes the next event, and gives its kind. Connecting waits for this, or a game that loads for long would time out. */
  next() {
    this.#polledAt = performance.now();
    if (this.#address && !this.#ended.signal.aborted) {
      this.#connect(this.#address).catch((error) => this.#end(FAILED, describe(error)));
      this.#address = undefined;
    }
    const event = this.#events.shift();
    this.#payload = event?.bytes ?? EMPTY;
    return event?.kind ?? NOTHING;
  }

  payload() {
    return this.#payload;
  }

  /** @param {Uint8Array} packet A view of the game's memory. */
  send(packet) {
    this.#carrier?.send(packet.slice());
  }

  /** @param {string} farewell */
  close(farewell) {
    this.#carrier?.close(farewell);
    this.#carrier = undefined;
    this.#ended.abort();
  }

  /** @param {Address} address */
  async #connect(address) {
    const { signal } = this.#ended;
    globalThis.addEventListener("pagehide", () => this.#end(FAILED, "the page was left"), { signal });
    if (address.hashes) {
      return this.#overWebTransport(address, GIVE_UP_MS).catch((error) => {
        const advice = "check that it runs, allows this page's origin and is reached by UDP, and that the address is its latest";
        throw new Error(`cannot reach ${address.url.host} (${describe(error)}): ${advice}`);
      });
    }
    const socket = new WebSocket(address.url.href.replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    signal.addEventListener("abort", () => socket.close());
    socket.onclose = ({ reason }) => {
      const advice = "check the link, that the server runs, and that this browser trusts its certificate";
      this.#end(FAILED, reason || (this.#carrier ? "the connection was lost" : `cannot reach ${address.url.host}: ${advice}`));
    };
    /** @type {string} */
    const offer = await new Promise((resolve) => (socket.onmessage = ({ data }) => resolve(data)));
    try {
      await this.#overWebTransport(parse(offer.replace(/^:/, `${address.url.hostname}:`)), FALLBACK_MS);
      socket.onclose = null;
      socket.close();
    } catch (error) {
      if (signal.aborted) return;
      console.info(`replicate uses WebSocket, since WebTransport failed: ${describe(error)}`);
      this.#overWebSocket(socket);
    }
  }

  /**
   * @param {Address} address
   * @param {number} patience In milliseconds.
   */
  async #overWebTransport({ url, hashes = [] }, patience) {
    if (!globalThis.WebTransport) throw new Error("this browser has no WebTransport");
    const serverCertificateHashes = hashes.map((value) => ({ algorithm: "sha-256", value }));
    const session = new WebTransport(url, { serverCertificateHashes, requireUnreliable: true, congestionControl: "low-latency" });
    const closed = session.closed.then(
      ({ reason }) => /** @type {const} */ ([CLOSED, reason ?? ""]),
      (error) => /** @type {const} */ ([FAILED, `the connection was lost (${describe(error)})`]),
    );
    const { datagrams } = session;
    /** @type {WritableStreamDefaultWriter} */
    let writer;
    try {
      await Promise.race([session.ready, new Promise((_, reject) => setTimeout(reject, patience, "no answer"))]);
      this.#ended.signal.throwIfAborted();
      // The standard has replaced `writable`, and browsers have one or the other.
      writer = (datagrams.writable ?? /** @type {any} */ (datagrams).createWritable()).getWriter();
    } catch (error) {
      session.close();
      throw error;
    }
    // By default, a browser keeps one datagram of a burst, and any number of stale ones to send.
    Object.assign(datagrams, { incomingHighWaterMark: 1024, outgoingHighWaterMark: MAX_UNSENT_PACKETS, outgoingMaxAge: 250 });
    let unsent = 0;
    const sent = () => unsent--;
    this.#open({
      send(packet) {
        if (unsent >= MAX_UNSENT_PACKETS) return;
        unsent++;
        writer.write(packet).then(sent, sent);
      },
      close: (reason) => session.close({ closeCode: 0, reason }),
    });
    // It fails when the session ends, and `closed` has the cause.
    datagrams.readable.pipeTo(new WritableStream({ write: (packet) => this.#receive(packet) })).catch(() => {});
    closed.then(([kind, text]) => this.#end(kind, text));
  }

  /** @param {WebSocket} socket */
  #overWebSocket(socket) {
    socket.onmessage = ({ data }) => (typeof data === "string" ? this.#end(CLOSED, data) : this.#receive(new Uint8Array(data)));
    socket.send("");
    const isOpen = () => socket.readyState === WebSocket.OPEN;
    this.#open({
      send: (packet) => isOpen() && socket.bufferedAmount < MAX_UNSENT_BYTES && socket.send(packet),
      close: (farewell) => isOpen() && socket.send(farewell),
    });
  }

  /** @param {Carrier} carrier */
  #open(carrier) {
    this.#carrier = carrier;
    this.#events.push({ kind: CONNECTED, bytes: EMPTY, at: Infinity });
  }

  /**
   * A hidden tab's frames stop and its timers crawl, but packets still arrive. So they are what keeps it connected.
   * @param {Uint8Array} bytes
   */
  #receive(bytes) {
    if (!this.#carrier || bytes.length > MAX_PACKET_BYTES) return;
    const now = performance.now();
    if (now - this.#polledAt > PAUSED_MS) {
      this.#events = this.#events.filter(({ at }) => now - at < PAUSED_MS);
      this.#carrier.send(STILL_HERE);
    }
    if (this.#events.length < MAX_EVENTS) this.#events.push({ kind: PACKET, bytes, at: now });
  }

  /**
   * @param {number} kind
   * @param {string} text
   */
  #end(kind, text) {
    if (this.#ended.signal.aborted) return;
    this.#events.push({ kind, bytes: new TextEncoder().encode(text.slice(0, 1024)), at: Infinity });
    this.close("");
  }
}
