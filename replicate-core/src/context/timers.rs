//! Timers, for an actor's own code.

use std::any::{Any, TypeId};
use std::time::Duration;

use super::Context;
use crate::error::Refused;
use crate::world::engine::Engine;
use crate::world::{Plan, TimerHandle, World};

/// No timer repeats more often than this.
const SHORTEST_PERIOD: f32 = 0.001;

impl<T: ?Sized + 'static> Context<'_, T> {
    /// Runs `code` for this actor in the first tick that is `seconds` from now, on this machine alone.
    ///
    /// A [save](World::save) keeps a timer whose `code` is written as `Self::method`, in the `#[actor]` block that has that
    /// method. It cannot keep a closure, and reports it.
    ///
    /// A timer costs nothing while it waits, and ends with its actor. A time of zero or less means the next turn that
    /// timers have. One that is NaN or infinite is refused, and reported as a [`Problem`](crate::Problem).
    ///
    /// ```
    /// # use replicate_core::{Classes, World, prelude::*};
    /// # use std::time::Duration;
    /// #[derive(Actor, Default)]
    /// struct Torch {
    ///     flicker: TimerHandle,
    ///     flickers: u32,
    /// }
    ///
    /// #[actor]
    /// impl Torch {
    ///     #[event]
    ///     fn begin_play(&mut self, cx: &mut Context<Self>) {
    ///         self.flicker = cx.set_repeating_timer(1.0, |torch, _| torch.flickers += 1);
    ///         cx.set_timer(3.5, Self::go_out);
    ///     }
    ///
    ///     fn go_out(&mut self, cx: &mut Context<Self>) {
    ///         cx.cancel_timer(self.flicker);
    ///     }
    /// }
    ///
    /// let mut world = World::new(Classes::new().with::<Torch>())?;
    /// let torch = world.spawn(Torch::default(), SpawnParams::default());
    /// world.tick(Duration::from_secs(10));
    /// assert_eq!(world.get(torch)?.flickers, 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_timer<R>(
        &mut self,
        seconds: f32,
        code: impl FnOnce(&mut T, &mut Context<'_, T>) -> R + Send + 'static,
    ) -> TimerHandle {
        let (function, mut code) = (code.type_id(), Some(code));
        let once = move |this: &mut T, cx: &mut Context<'_, T>| drop(code.take().map(|code| code(this, cx)));
        self.start_timer("set_timer", Some(seconds).filter(|seconds| seconds.is_finite()), false, function, once)
    }

    /// As [`set_timer`](Self::set_timer), every `seconds` until it is cancelled. A long tick runs it as often as it was
    /// due, up to 1,000 times. A period of under a millisecond is refused.
    pub fn set_repeating_timer<R>(
        &mut self,
        seconds: f32,
        mut code: impl FnMut(&mut T, &mut Context<'_, T>) -> R + Send + 'static,
    ) -> TimerHandle {
        let seconds = Some(seconds).filter(|seconds| (SHORTEST_PERIOD..f32::INFINITY).contains(seconds));
        self.start_timer("set_repeating_timer", seconds, true, code.type_id(), move |this, cx| drop(code(this, cx)))
    }

    fn start_timer(
        &mut self,
        operation: &'static str,
        seconds: Option<f32>,
        repeats: bool,
        function: TypeId,
        mut code: impl FnMut(&mut T, &mut Context<'_, T>) + Send + 'static,
    ) -> TimerHandle {
        let Some(seconds) = seconds else {
            return self.world.refuse(self.index, operation, Refused::InvalidNumber).unwrap_or_default();
        };
        let (id, caster) = (self.slot().id, self.caster::<T>());
        let work = move |world: &mut World| _ = world.update_as(id, |_| caster, &mut code);
        let (wait, part) = (as_written(seconds), caster.map_or(self.part, |caster| caster.part()));
        let plan = Plan {
            due: self.world.now().saturating_add(wait),
            period: repeats.then_some(wait),
            code: (part, function),
        };
        self.world.set_timer(self.index, plan, Box::new(work))
    }
}

impl<T: ?Sized> Context<'_, T> {
    /// Stops a timer of any actor. Returns whether it was still to run.
    pub fn cancel_timer(&mut self, timer: TimerHandle) -> bool {
        self.world.cancel_timer(timer)
    }

    /// The seconds until a timer next runs, unless it has ended.
    pub fn timer_remaining(&self, timer: TimerHandle) -> Option<f32> {
        self.world.timer_remaining(timer).map(|left| left.as_secs_f32())
    }
}

/// Whole microseconds, or `0.1` would run late by a tick once its error had added up.
fn as_written(seconds: f32) -> Duration {
    Duration::from_micros((f64::from(seconds) * 1e6).round() as u64)
}
