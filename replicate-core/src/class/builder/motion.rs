//! A class's smoothing, prediction and lag compensation.

use std::any::{Any, TypeId};

use super::ClassBuilder;
use super::draft::FINITE;
use crate::arguments::Value;
use crate::class::erased::{Hook, forever, typed};
use crate::class::members::CallSpec;
use crate::motion::{Interpolate, Samples};
use crate::schema::{Delivery, Direction};
use crate::wire::{Quantising, Shape};
use crate::world::motion::{self, Claimed, Own, Predict, Predictor, Smoothing, Stepper, ValidateClaim, Whole};

const EXACT: Quantising = Quantising::EXACT;
/// The seconds for which a server remembers a platform, which cover the slowest link that prediction is of use over.
const PLATFORM_MEMORY: f32 = 1.5;
const EXTENDS: &str = "a class extends the one that declares its member";

impl<T: 'static> ClassBuilder<T> {
    /// Sets this class default.
    pub fn smoothing(&mut self, smoothing: Smoothing) {
        self.draft.defaults().motion.smoothing = Some(smoothing);
    }

    /// Sets this class default.
    pub fn lag_compensation(&mut self, seconds: f32) {
        self.draft.check(None, "lag_compensation", seconds, FINITE);
        self.draft.defaults().motion.lag_compensation = Some(seconds);
    }

    /// Lets actors stand on this class's, which has to be smooth and remembered for that.
    pub fn platform(&mut self, reach: f32) {
        self.draft.check(None, "platform", reach, FINITE);
        let spec = &mut self.draft.defaults().motion;
        spec.platform = Some(reach);
        spec.smoothing.get_or_insert(Smoothing::Interpolate);
        spec.lag_compensation = Some(spec.lag_compensation.map_or(PLATFORM_MEMORY, |own| own.max(PLATFORM_MEMORY)));
    }

    /// Has clients keep a field's recent values.
    pub fn interpolate<F: Interpolate>(&mut self, get: fn(&T) -> &F) {
        let sample = move |part: &dyn Any, samples: &mut Samples<'_>| samples.add(get(typed(part)));
        self.draft.defaults().motion.interpolated.push(Hook::own(forever(sample)));
    }

    /// Has the class's own step replace that of a predicted base.
    pub(crate) fn replace_step(&mut self)
    where
        T: Predict,
    {
        if self.draft.defaults().motion.predictor.is_some() {
            self.predicted();
        }
    }

    /// Predicts with the class's own step.
    pub fn predicted(&mut self)
    where
        T: Predict,
    {
        self.step_with::<Own<T>>(Predictor {
            class: TypeId::of::<T>(),
            run_moves: motion::run_moves::<Own<T>>,
            claim: None,
            save: |class, actor| Box::new(class.caster::<T>().expect(EXTENDS).get(actor).save()),
            restore: |class, actor, state| {
                let state = state.downcast().expect("the state is this class's");
                class.caster::<T>().expect(EXTENDS).get_mut(actor).restore(*state);
            },
        });
    }

    /// Has the last function answered with the spawns that it has made.
    pub fn predicted_call(&mut self) {
        self.draft.add_reply(&|_| Shape::structure("(predicted)", []));
    }

    /// Lets an actor's owner move it, at up to this speed.
    pub fn client_moved(&mut self, speed_limit: f32)
    where
        Claimed<T>: Stepper<Actor = T>,
    {
        self.draft.check(None, "client_moved", speed_limit, FINITE);
        let spec = &mut self.draft.defaults().motion;
        spec.speed_limit = speed_limit;
        if spec.predictor.is_none_or(|inherited| inherited.claim.is_none()) {
            self.step_with::<Claimed<T>>(Predictor {
                class: TypeId::of::<T>(),
                run_moves: motion::run_moves::<Claimed<T>>,
                claim: Claimed::<T>::CLAIM,
                save: |_, _| Box::new(()),
                restore: |_, _, _| {},
            });
        }
    }

    pub(crate) fn validate_claims(&mut self)
    where
        T: ValidateClaim,
    {
        self.draft.defaults().motion.validator = Some(motion::validate::<T>);
    }

    /// Moves and corrections are calls, and so are checked, limited and compared in the handshake like any others.
    fn step_with<S: Stepper<Actor = T>>(&mut self, predictor: Predictor) {
        self.draft.defaults().motion.predictor = Some(predictor);
        let spec = |name, direction, delivery| CallSpec { name, direction, delivery, rate: None, max_size: None };
        // The schema names the input alone: the moves around it have a coding of their own.
        self.call(spec(motion::MOVES, Direction::Server, Delivery::Unreliable), motion::receive_moves::<S>).argument(
            "input",
            Value::<S::Input, _>::PACKED,
            EXACT,
        );
        // Reliable, because a saturated connection drops other calls, and the owner gets no other movement.
        self.call(spec(motion::CORRECTION, Direction::Client, Delivery::Reliable), |actor, cx, arguments| {
            let after = arguments.read(Value::PACKED, EXACT)?;
            let is_teleport = arguments.read(Value::PACKED, EXACT)?;
            let state = arguments.read(Value::PACKED, EXACT)?;
            arguments.finish().map(|()| motion::receive_correction::<S>(actor, cx, after, is_teleport, state))
        })
        .argument("after", Value::<u64, _>::PACKED, EXACT)
        .argument("is_teleport", Value::<bool, _>::PACKED, EXACT)
        .argument("state", Value::<Whole<S::State>, _>::PACKED, EXACT);
    }
}
