// What the inspector's server answers. Times are microseconds.

type Span = [start: number, end: number];
type Vector = [x: number, y: number, z: number];
type EventKind = 'join' | 'leave' | 'problem' | 'correction' | 'spawn';

interface Overview {
    title: string;
    is_live: boolean;
    is_cut_off: boolean;
    is_complete: boolean;
    problem: string | null;
    span: Span;
    clients: [id: number, isPresent: boolean][];
    points: Point[];
}

interface Point {
    start: number;
    end: number;
    sent: number;
    received: number;
    calls: number;
    events: Partial<Record<EventKind, number>>;
    health?: Health;
}

interface Health {
    round_trip: number;
    loss: number;
    budget: number;
    is_saturated: boolean;
    unacknowledged: number;
}

interface Moment {
    time: number;
    span: Span;
    roster: { classes: string[]; actors: Entry[] };
    trail: Trail | null;
}

type Entry = [id: string, kind: number, label: string, owner: string | null, room: number, at: Vector, yaw: number];

interface Trail {
    actor: string;
    class: number | null;
    ended_at: number | null;
    fields: Field[];
    calls: Call[];
}

interface Field {
    name: string;
    is_built_in: boolean;
    values: [since: number, value: Shown][];
}

interface Call {
    time: number;
    name: string;
    is_correction: boolean;
    arguments: [name: string, value: Shown][];
}

interface Shown {
    text: string;
    numbers?: number[];
    is_actor?: boolean;
}

interface Bandwidth {
    start: number;
    end: number;
    sent: number;
    received: number;
    rows: Row[];
}

interface Row {
    class: string;
    name: string;
    kind: 'field' | 'call_to_client' | 'call_to_server' | 'reply' | 'opening';
    count: number;
    bits: number;
}

interface Happening {
    kind: EventKind;
    time: number;
    count: number;
    name: string;
    connection: number | null;
    actor: string | null;
}

interface Sight {
    has: string[];
    viewers: Vector[];
    reasons: Reason[];
}

interface Reason {
    actor: string;
    is_relevant: boolean;
    relevancy: string;
    decided_by: string | null;
    channel: string;
    is_paused: boolean;
    has_lost_owner: boolean;
    fields: { name: string; is_current: boolean; is_withheld: boolean; text: string }[];
}

// What the page makes of that.

interface Actor {
    id: string;
    kind: string;
    label: string;
    owner: string | null;
    room: number;
    at: Vector;
    yaw: number;
}
