//! Watching a demo.

use std::time::Duration;

use replicate_core::__private::engine::{ActorId, Flags, motion, sending};
use replicate_core::{ActorRef, Classes, Vector, World};

use super::scribe::micros;
use super::stage::Stage;
use super::{Demo, DemoError, PlaybackConfig, Unmatched};

/// The world is ticked in steps of at most this, so that simulated code keeps up at any speed.
const LONGEST_STEP: Duration = Duration::from_millis(50);
const FASTEST: f64 = 1000.0;

/// A client's world that a demo fills in place of a server. The calls that it sends are discarded.
///
/// It has no clock of its own: call [`tick`](Self::tick) each frame with the time that has passed.
#[derive(Debug)]
pub struct Playback {
    demo: Demo,
    stage: Stage,
    position: Duration,
    speed: f64,
    is_paused: bool,
    view_target: ActorRef,
    /// What stopped it, until a seek gets past that.
    error: Option<DemoError>,
}

impl Playback {
    /// Starts to play `demo` in a world of the game's classes as they are now. The world has the first frame at once.
    ///
    /// # Errors
    /// If the classes cannot be replicated, or the first chunk is damaged or too large.
    pub fn new(classes: Classes, config: PlaybackConfig, mut demo: Demo) -> Result<Self, DemoError> {
        demo.scene.most_memory = config.limits.world_bytes;
        let stage = Stage::new(classes, config, &demo.scene.header)?;
        let (position, view_target) = (Duration::ZERO, ActorRef::NONE);
        let mut playback = Self { demo, stage, position, speed: 1.0, is_paused: false, view_target, error: None };
        motion::play_from(&mut playback.stage.world, position);
        playback.act_until(position)?;
        Ok(playback)
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.stage.world
    }

    /// The world, to take emitted values from and make local changes in. It must not be swapped for another.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.stage.world
    }

    /// The demo, for its length and origin.
    pub fn demo(&self) -> &Demo {
        &self.demo
    }

    /// What the demo has and the game does not. Classes are known from the start, and each map once it is entered.
    pub fn unmatched(&self) -> &[Unmatched] {
        &self.stage.unmatched
    }

    /// Plays `dt` times the speed. While it is paused, and at the end, the world is not ticked.
    ///
    /// # Errors
    /// If the demo is damaged, too large or unreadable at this point. The error repeats until a seek succeeds.
    pub fn tick(&mut self, dt: Duration) -> Result<(), DemoError> {
        self.stage.discard_calls();
        self.error.clone().map_or(Ok(()), Err)?;
        let speed = if self.is_paused { 0.0 } else { self.speed };
        let span = Duration::try_from_secs_f64(dt.as_secs_f64() * speed).unwrap_or(Duration::MAX);
        let end = self.position.saturating_add(span).min(self.demo.length());
        while self.position < end {
            let step = (end - self.position).min(LONGEST_STEP);
            self.act_until(self.position + step)?;
            self.position += step;
            self.stage.world.tick(step);
            self.stage.discard_calls();
        }
        Ok(())
    }

    fn act_until(&mut self, time: Duration) -> Result<(), DemoError> {
        while let Some(record) = self.demo.step(micros(time)).inspect_err(|error| self.error = Some(error.clone()))? {
            motion::date_updates(&mut self.stage.world, self.demo.frame_time() / 1000);
            self.stage.act(record, &self.demo.scene).inspect_err(|error| self.error = Some(error.clone()))?;
        }
        Ok(())
    }

    /// How far into the demo it is.
    pub fn position(&self) -> Duration {
        self.position
    }

    /// Whether it has reached the end. It can still seek.
    pub fn is_finished(&self) -> bool {
        self.position >= self.demo.length()
    }

    /// Jumps to a time, earlier or later, or to the end if that comes first.
    ///
    /// The world becomes that of a client that joined just then: every actor is destroyed and spawned afresh under the
    /// same handle, and no call in between runs. Of the actors that the game spawned here, the `persistent` ones stay.
    ///
    /// # Errors
    /// If the demo is damaged, too large or unreadable there. The world and the position stay as they were, unless
    /// the actors prove too large only as they are decoded: the world then has some of them.
    pub fn seek(&mut self, position: Duration) -> Result<(), DemoError> {
        let position = position.min(self.demo.length());
        self.error = self.demo.seek(micros(position)).err();
        self.error.clone().map_or(Ok(()), Err)?;
        self.position = position;
        motion::play_from(&mut self.stage.world, position);
        self.error = self.stage.reset(&self.demo.scene).err();
        self.stage.discard_calls();
        self.error.clone().map_or(Ok(()), Err)
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Pauses it, or lets it go on.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// The seconds of the demo that play in one second.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets the speed, within 0 and 1,000. NaN is ignored.
    pub fn set_speed(&mut self, speed: f64) {
        if !speed.is_nan() {
            self.speed = speed.clamp(0.0, FASTEST);
        }
    }

    /// Chooses the actor to look through. The choice outlasts seeks, and times at which that actor is absent.
    pub fn set_view_target(&mut self, target: ActorRef<impl ?Sized>) {
        self.view_target = ActorId::of(target).typed();
    }

    /// The chosen actor while it is there. Otherwise it is the recording client's pawn or controller, or else `NONE`.
    pub fn view_target(&self) -> ActorRef {
        if self.world().contains(self.view_target) {
            return self.view_target;
        }
        let slots = sending::slots(self.world());
        let own =
            || (0..slots.end()).map(|slot| &slots[slot]).filter(|slot| slot.is_alive() && slot.connection.is_some());
        let pawn = own().find(|slot| slot.class.defaults.kind.is_pawn());
        pawn.or_else(|| own().find(|slot| slot.flags.has(Flags::PLAYER))).map_or(ActorRef::NONE, |slot| slot.id.typed())
    }

    /// Where the view target is, if there is one.
    pub fn view_location(&self) -> Option<Vector> {
        self.world().info(self.view_target()).ok().map(|info| info.location())
    }
}
