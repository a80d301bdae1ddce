//! Every attribute once, written as the strictest lints want it.

use net::prelude::*;

const FULL: u8 = 100;

/// A wire struct.
#[derive(NetValue, Clone, Copy, Debug, Default)]
#[net(crate = net)]
pub struct Aim {
    /// In degrees.
    #[net(precision = 0.5, range = -180..=180)]
    pub yaw: f32,
}

/// A generic wire enum.
#[derive(NetValue, Debug, Default)]
#[net(crate = net)]
pub enum Order<T> {
    /// A unit variant.
    #[default]
    Wait,
    /// A tuple variant.
    Turn(T),
    /// A struct variant.
    Go {
        /// Where to.
        to: Vector,
    },
}

impl<T> State for Order<T> {
    fn is_simulated(&self) -> bool {
        matches!(self, Self::Go { .. })
    }
}

/// A wire type with nothing in it.
#[derive(NetValue, Debug)]
#[net(crate = net)]
pub struct Nothing;

/// An actor.
#[derive(Actor, Debug, Default)]
#[actor(crate = "net", name = "Gun", parts(chat))]
#[actor(remote_role = DumbProxy, hidden, net_priority = 2, cull_distance = 0.5)]
pub struct Turret {
    #[replicated(notify, range = 0..=FULL)]
    health: u8,
    #[replicated(notify(event), if = viewers.len() > 1 && time > 1.0 && !hidden)]
    aim: Aim,
    #[replicated]
    #[actor(state)]
    order: Order<Aim>,
    said: Vec<String>,
}

#[actor(crate = net, server_cfg(any()))]
impl Turret {
    /// A call whose body and validator are in no build.
    ///
    /// # Errors
    /// If it does not run here.
    #[rpc(server, unreliable, validate, rate = 30, max_size = 64)]
    pub fn turn(&mut self, _: &mut Context<Self>, mut aim: Aim) -> Result<(), NotRun> {
        aim.yaw = secret_of_the_server(aim);
        self.aim = aim;
        Ok(())
    }

    fn validate_turn(&self, _: &Context<Self>, aim: &Aim) -> Result<(), Reject> {
        another_secret(aim)
    }

    /// A call with patterns, unused arguments and a leading item.
    #[rpc(multicast, sequenced, or_default)]
    #[must_use]
    pub fn hurt(&mut self, _cx: &mut Context<Self>, (left, right): (u8, u8), _: bool, _kind: u8) -> u8 {
        const ARMOUR: u8 = 1;
        self.health = self.health.saturating_sub(left + right - ARMOUR);
        self.health
    }

    #[event]
    fn state_code(&mut self, _: &mut Context<Self>, dt: f32) {
        self.aim.yaw += dt;
    }

    #[event]
    fn replicated_event(&mut self, _: &mut Context<Self>, field: &'static str) {
        self.said.push(field.into());
    }

    #[event]
    fn is_relevant_to(&self, view: &View) -> Option<bool> {
        (self.health == 0).then(|| view.net_owner())
    }

    fn on_rep_health(&mut self, cx: &mut Context<Self>, old: u8) {
        cx.emit(old - self.health);
    }
}

#[actor(crate = net, part = chat)]
impl Turret {
    /// A call with borrowed arguments and a validator.
    #[rpc(server, reliable, validate)]
    pub fn say(&mut self, _: &mut Context<Self>, text: &str, #[net(range = 0..=3)] to: &[u8], count: &mut usize) {
        *count = to.len();
        self.said.push(text.into());
    }

    fn validate_say(&self, _: &Context<Self>, text: &str, _: &[u8], _: &usize) -> Result<(), Reject> {
        if self.said.iter().any(|said| said == text) { Err(Reject::new("said already")) } else { Ok(()) }
    }

    /// A command.
    #[function(exec, authority)]
    pub fn heal(&mut self, _: &mut Context<Self>, amount: Option<u8>) {
        self.health = amount.unwrap_or(FULL);
    }
}

/// A component, in a crate that denies many lints.
#[derive(net::ActorComponent, Debug, Default)]
#[actor(crate = net)]
pub struct Quiver {
    /// What it holds.
    #[replicated(notify(each))]
    pub arrows: Vec<u8>,
}

#[net::actor(crate = net)]
impl Quiver {
    fn on_rep_arrows(&mut self, cx: &mut Context<'_, Self>, change: ItemChange<usize, u8>) {
        cx.emit((self.arrows.len(), change));
    }
}

/// A class with a call that other crates may override.
#[derive(net::Actor, Debug, Default)]
#[actor(crate = net)]
pub struct Archer {
    /// Its arrows.
    #[component]
    pub quiver: Quiver,
}

#[net::actor(crate = net)]
impl Archer {
    /// Takes an arrow.
    #[rpc(server, reliable, virtual, reply = on_drawn)]
    pub fn draw(&mut self, _cx: &mut Context<'_, Self>) -> Option<u8> {
        self.quiver.arrows.pop()
    }

    fn on_drawn(&mut self, cx: &mut Context<'_, Self>, reply: Reply<Option<u8>>) {
        cx.emit((self.quiver.arrows.len(), reply));
    }
}

/// One that takes two at a time.
#[derive(net::Actor, Debug, Default)]
#[actor(crate = net)]
pub struct Ranger(#[actor(base)] pub Archer);

#[net::actor(crate = net)]
impl Ranger {
    #[rpc(override, reply)]
    fn draw(&mut self, cx: &mut Context<'_, Self>) -> Option<u8> {
        Some(super.draw(cx)? + super.draw(cx)?)
    }
}
