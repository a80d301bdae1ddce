//! The inspector's foothold in a server's tick. It notes what has happened and hands that over, and never waits.

mod film;
mod happenings;

use std::time::Duration;

use film::Film;
use happenings::Happenings;
use replicate_core::__private::engine::{ActorId, Engine, nth_connection};

use super::Server;
use super::explain::{Explanation, FieldExplanation, Freshness};
use crate::inspector::Inspector;
use crate::inspector::feed::{Feed, Sample};
use crate::inspector::period::{Link, Period};
use crate::inspector::sight::{FieldReason, Question, Reason, Sight};

/// How often the page can have news of actors, and of traffic.
const FILM_INTERVAL: Duration = Duration::from_millis(100);
const PERIOD: Duration = Duration::from_secs(1);
/// Three ticks of 33,333,333 ns count as a tenth of a second.
const SLACK: Duration = Duration::from_micros(50);

pub struct Probe {
    feed: Feed,
    /// There is none while the inspector is catching up.
    film: Option<Film>,
    happenings: Happenings,
    period_start: Duration,
}

impl Server {
    pub(super) fn probed_for(mut self, inspector: Option<Inspector>) -> Self {
        if let Some(inspector) = inspector {
            self.meter.turn_ledger();
            let feed = inspector.show_server(&self.world, &self.version);
            let probe = Probe { feed, film: None, happenings: Happenings::default(), period_start: Duration::ZERO };
            self.probe = Some(Box::new(probe));
        }
        self
    }

    /// Runs once a tick's packets are out, while its dead actors and its calls can still be read.
    #[inline]
    pub(super) fn observe(&mut self) {
        if let Some(mut probe) = self.probe.take() {
            let _span = tracing::debug_span!("inspector").entered();
            self.film(&mut probe);
            self.keep_books(&mut probe);
            probe.feed.answer(|question| self.sight(question));
            self.probe = Some(probe);
        }
    }

    fn film(&self, Probe { feed, film, .. }: &mut Probe) {
        let Self { world, tracker, activity, clock, .. } = self;
        if film.is_none() && feed.is_drained() {
            feed.send(Sample::Restart(clock.now));
            *film = Some(Film::start(feed.header(), world, clock.now));
        }
        let Some(running) = film else { return };
        running.record(world, tracker, activity, clock.now);
        if running.pending() + SLACK >= FILM_INTERVAL && !feed.send(Sample::Records(running.take())) {
            *film = None;
        }
    }

    fn keep_books(&mut self, Probe { feed, happenings, period_start, .. }: &mut Probe) {
        let now = self.clock.now;
        happenings.note(&self.connections, &self.activity.outbox, &self.world, now);
        if now + SLACK >= *period_start + PERIOD {
            let links = self.connections.iter().filter_map(|connection| {
                Some(Link { connection: connection.id()?.get(), peer: connection.peer(), stats: connection.stats() })
            });
            let span = std::mem::replace(period_start, now)..now;
            let period = Period::live(span, links.collect(), happenings.take(&self.world, now));
            feed.send(Sample::Period(period, self.meter.turn_ledger()));
        }
    }

    fn sight(&self, question: &Question) -> Option<Sight> {
        let id = nth_connection(question.connection.checked_sub(1)?);
        let connection = &self.connections[self.connections.by_id(id)?];
        let opened = connection.channels().iter().filter(|channel| channel.is_opened());
        let reason = |&actor: &ActorId| Some(reason(actor, &self.explain(actor.typed::<()>(), id).ok()?));
        let viewers = connection.audience().viewers.iter();
        Some(Sight {
            has: opened.map(|channel| self.world.slots()[channel.actor].id.into()).collect(),
            viewers: viewers.map(|viewer| [viewer.location.x, viewer.location.y, viewer.location.z]).collect(),
            reasons: question.actors.iter().filter_map(reason).collect(),
        })
    }
}

fn reason(actor: ActorId, why: &Explanation) -> Reason {
    let field = |field: &FieldExplanation| FieldReason {
        name: field.name,
        is_current: field.freshness == Freshness::UpToDate,
        is_withheld: matches!(field.freshness, Freshness::Withheld | Freshness::Unsendable),
        text: field.to_string(),
    };
    let is_sent = |field: &&FieldExplanation| !matches!(field.freshness, Freshness::NoChannel | Freshness::Paused);
    Reason {
        actor: actor.into(),
        is_relevant: why.relevancy.is_relevant(),
        relevancy: why.relevancy.to_string(),
        decided_by: why.decided_by.map(|parent| ActorId::of(parent).into()),
        channel: why.channel.to_string(),
        is_paused: why.is_paused,
        has_lost_owner: why.has_lost_owner,
        fields: why.fields.iter().filter(is_sent).map(field).collect(),
    }
}
