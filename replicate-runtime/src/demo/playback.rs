//! Watching a demo.

use std::time::Duration;

use replicate_core::__private::engine::{ActorId, Engine, Flags};
use replicate_core::{ActorRef, Classes, Vector, World};
use rustc_hash::FxHashMap;

use super::checkpoints::Checkpoints;
use super::player::DemoPlayer;
use super::record_writer::micros;
use super::state::Record;
use super::{Demo, DemoError, PlaybackConfig, Unmatched};

/// The world is ticked in steps of at most this, so that simulated code keeps up at any speed.
const LONGEST_STEP: Duration = Duration::from_millis(50);
/// What is left of a tick is not worth a step of its own below this.
const SHORTEST_STEP: Duration = Duration::from_micros(100);
/// A chunk that claims to last for years takes longer steps, so that the work follows the file's size.
const MAX_STEPS_IN_CHUNK: u32 = 1200;
/// An actor that has not moved for this long is drawn where it is, whatever its velocity.
const AT_REST: Duration = Duration::from_secs(2);
const FASTEST: f64 = 1000.0;

/// A client's world that a demo fills in place of a server. The calls that it sends are discarded.
///
/// It has no clock of its own: call [`tick`](Self::tick) each frame with the time that has passed.
///
/// ```
/// # use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
/// # use replicate_runtime::{Classes, Server, ServerConfig, prelude::*};
/// # use std::time::Duration;
/// # #[derive(Actor, Default)]
/// # #[actor(always_relevant)]
/// # struct Score {
/// #     #[replicated]
/// #     goals: u32,
/// # }
/// # let classes = Classes::new().with::<Score>();
/// # let mut server = Server::standalone(classes.clone(), ServerConfig::default())?;
/// # let score = server.world_mut().spawn(Score::default(), SpawnParams::default());
/// # let (recording, writer) = Recording::manual(Vec::new());
/// # server.start_recording(recording);
/// # for goals in 0..5 {
/// #     server.world_mut().update(score, |score, _| score.goals = goals)?;
/// #     server.tick(Duration::from_secs(1));
/// # }
/// # server.stop_recording();
/// # let file = std::io::Cursor::new(writer.finish()?);
/// // A match with a goal in every second.
/// let mut playback = Playback::new(classes, PlaybackConfig::default(), Demo::from_reader(file)?)?;
/// playback.tick(Duration::from_secs(3))?;
/// assert_eq!(playback.world().get(score)?.goals, 3);
/// playback.seek(Duration::from_secs(1))?;
/// assert_eq!(playback.world().get(score)?.goals, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Playback {
    demo: Demo,
    player: DemoPlayer,
    checkpoints: Checkpoints,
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
        demo.limit_memory(config.bounds().world_bytes);
        let player = DemoPlayer::new(classes, config, demo.state().header())?;
        let mut playback = Self {
            demo,
            player,
            checkpoints: Checkpoints::default(),
            position: Duration::ZERO,
            speed: 1.0,
            is_paused: false,
            view_target: ActorRef::NONE,
            error: None,
        };
        playback.player.world_mut().replica().play_from(Duration::ZERO);
        playback.play_until(Duration::ZERO, true)?;
        Ok(playback)
    }

    /// The world.
    pub fn world(&self) -> &World {
        self.player.world()
    }

    /// The world, to take emitted values from and make local changes in. It must not be swapped for another.
    pub fn world_mut(&mut self) -> &mut World {
        self.player.world_mut()
    }

    /// The demo, for its length and origin.
    pub fn demo(&self) -> &Demo {
        &self.demo
    }

    /// What the demo has and the game does not. Classes are known from the start, and each map once it is entered.
    pub fn unmatched(&self) -> &[Unmatched] {
        self.player.unmatched()
    }

    /// Plays `dt` times the speed. While it is paused, and at the end, the world is not ticked.
    ///
    /// # Errors
    /// If the demo is damaged, too large or unreadable at this point. The error repeats until a seek succeeds.
    pub fn tick(&mut self, dt: Duration) -> Result<(), DemoError> {
        self.player.discard_calls();
        self.error.clone().map_or(Ok(()), Err)?;
        let speed = if self.is_paused { 0.0 } else { self.speed };
        let span = Duration::try_from_secs_f64(dt.as_secs_f64() * speed).unwrap_or(Duration::MAX);
        let end = self.position.saturating_add(span).min(self.demo.length());
        self.play_until(end, true).inspect_err(|error| self.error = Some(error.clone()))
    }

    /// Ticks the world up to each frame's own time, so that what is shown does not depend on how it was reached.
    fn play_until(&mut self, end: Duration, runs_calls: bool) -> Result<(), DemoError> {
        loop {
            while let Some(record) = self.demo.step(micros(self.position))? {
                if runs_calls || !matches!(record, Record::Call(..)) {
                    self.apply(record, self.demo.frame_time())?;
                }
            }
            self.player.discard_calls();
            self.checkpoints.visit(self.player.world(), self.position);
            if self.position >= end {
                return Ok(());
            }
            let next = Some(self.demo.next_time()).filter(|&next| next > self.position && next + SHORTEST_STEP < end);
            let longest = LONGEST_STEP.max(self.demo.chunk_length() / MAX_STEPS_IN_CHUNK);
            let step = (next.unwrap_or(end) - self.position).min(longest);
            self.position += step;
            self.player.world_mut().tick(step);
        }
    }

    fn apply(&mut self, record: Record, time: Duration) -> Result<(), DemoError> {
        self.player.world_mut().replica().date_updates(time.as_millis() as u64);
        self.player.apply(record, self.demo.state())?;
        if let Record::Open(actor) | Record::End { actor, .. } = record
            && let Some(slot) = self.player.world().slots().find(actor)
        {
            let is_running = |stored| self.player.runs_by_itself(stored, self.demo.state().header());
            self.checkpoints.set_running(
                slot,
                actor,
                self.demo.state().actors().get(&actor).is_none_or(is_running),
                time,
            );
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
    /// The world then shows what playing to that time shows. To get there, every actor is destroyed and spawned afresh
    /// under the same handle, and no call in between runs. If any class is smoothed, the last half second or so is
    /// played, with its events and notifies. Of the actors that the game spawned here, the `persistent` ones stay.
    ///
    /// Torn-off and temporary copies are moved by the game's own code, so a seek plays from the beginning of the
    /// oldest one that is still there. To find that one, the first seek into a later part of a demo that has any plays
    /// all that lies between.
    ///
    /// # Errors
    /// If the demo is damaged, too large or unreadable there. The world and the position stay as they were, unless
    /// the actors prove too large only as they are decoded: the world then has some of them.
    pub fn seek(&mut self, position: Duration) -> Result<(), DemoError> {
        let before = self.position;
        self.error = self.jump(position.min(self.demo.length())).err();
        if self.error.is_some() && self.position != before {
            // The first error is the one to report.
            self.jump(before).ok();
        }
        self.error.clone().map_or(Ok(()), Err)
    }

    fn jump(&mut self, target: Duration) -> Result<(), DemoError> {
        let near = target.saturating_sub(self.player.lead_in());
        self.replay(near, target).or_else(|_| {
            // A keyframe gets past damage, though without the copies that only playing would bring.
            let start = near.max(self.demo.keyframe_before(target));
            let moved = self.read_until(start)?;
            self.restart(start, start, &moved)?;
            self.play_until(target, false)
        })
    }

    /// Plays to `target` from `near`, or from as much earlier as the copies that run by themselves need.
    fn replay(&mut self, near: Duration, target: Duration) -> Result<(), DemoError> {
        if !self.demo.has_loose_copies_before(near) {
            let moved = self.read_until(near)?;
            let state = self.demo.state();
            if !state.actors().values().any(|stored| self.player.runs_by_itself(stored, state.header())) {
                self.restart(near, near, &moved)?;
                return self.play_until(target, false);
            }
        }
        let (checkpoint, since) = self.checkpoints.before(target);
        let start = since.saturating_sub(self.player.lead_in() + SHORTEST_STEP);
        let moved = self.read_until(start)?;
        self.restart(start, checkpoint, &moved)?;
        self.play_until(target, false)
    }

    /// Reads the demo up to a time, leaving the world alone. Returns when actors last moved, if that was lately.
    fn read_until(&mut self, time: Duration) -> Result<FxHashMap<ActorId, Duration>, DemoError> {
        let (mut moved, lately) = (FxHashMap::default(), time.saturating_sub(AT_REST));
        self.demo.rewind(time)?;
        // The first frame is played like any other.
        while !time.is_zero()
            && let Some(record) = self.demo.step(micros(time))?
        {
            if let Record::Open(actor) | Record::Update { actor, .. } = record
                && self.demo.frame_time() >= lately
                && self.demo.state().changes().properties().first() == Some(&0)
            {
                moved.insert(actor, self.demo.frame_time());
            }
        }
        Ok(moved)
    }

    /// Makes the world that of a client that joins at the time up to which the demo has been read.
    fn restart(
        &mut self,
        time: Duration,
        complete_from: Duration,
        moved: &FxHashMap<ActorId, Duration>,
    ) -> Result<(), DemoError> {
        self.position = time;
        self.checkpoints.restart(complete_from);
        self.player.world_mut().replica().play_from(time);
        self.player.reset(self.demo.state(), |actor| moved.get(&actor).copied().unwrap_or(time.saturating_sub(AT_REST)))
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
        let slots = self.world().slots();
        let own =
            || slots.indices().map(|slot| &slots[slot]).filter(|slot| slot.is_alive() && slot.connection.is_some());
        let pawn = own().find(|slot| slot.class.defaults.kind.is_pawn());
        pawn.or_else(|| own().find(|slot| slot.flags.has(Flags::PLAYER))).map_or(ActorRef::NONE, |slot| slot.id.typed())
    }

    /// Where the view target is, if there is one.
    pub fn view_location(&self) -> Option<Vector> {
        self.world().info(self.view_target()).ok().map(|info| info.location())
    }
}
