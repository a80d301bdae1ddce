//! What has been counted, as the game reads it.

use std::fmt;
use std::time::Duration;

/// What a server or a client has sent and received over a span of time. `Display` gives it as a table.
///
/// Turn counting on with `measure_traffic`, and call `take_traffic` as often as you want to show it. A server adds up
/// all its connections. While it is on, each update is read a second time; what is sent never changes.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Classes, prelude::*};
///
/// #[derive(Actor, Default)]
/// #[actor(always_relevant)]
/// struct Sign {
///     #[replicated]
///     text: String,
/// }
///
/// let mut sim = Sim::new(Classes::new().with::<Sign>(), 1);
/// sim.join(Link::perfect());
/// sim.server_endpoint().measure_traffic(true);
/// sim.server().spawn(Sign { text: "x".repeat(500) }, SpawnParams::default());
/// sim.step();
///
/// let traffic = sim.server_endpoint().take_traffic();
/// let text = traffic.class("Sign").and_then(|sign| sign.member("text")).unwrap();
/// assert!(text.count == 1 && text.bytes() > 500.0, "{traffic}");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// The time that the ticks of this span were given.
    pub duration: Duration,
    /// The bytes of all packets sent, without the transport's own.
    pub bytes_sent: u64,
    /// The bytes of all packets received, likewise.
    pub bytes_received: u64,
    /// The classes that had any traffic, the dearest first.
    pub classes: Vec<ClassTraffic>,
}

/// The traffic of one class's actors. What a class inherits counts as its own.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassTraffic {
    /// The class's name.
    pub name: &'static str,
    /// How many times a client was given one of its actors. A high rate means that they flit in and out of relevancy.
    pub openings: u64,
    /// The fields and calls that had any traffic, the dearest first.
    pub members: Vec<MemberTraffic>,
}

/// The traffic of one field or call.
///
/// A value counts as it travelled (quantised, and mostly as a difference) each time that it was sent. A call counts once
/// for each connection: on the sender when it is queued, even if the budget then drops it, and on the receiver if its
/// actor is there, with up to seven bits of padding.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MemberTraffic {
    /// Its name, which for a component's starts with that one's field, as in `bag.gold`. Built-in values are named as in an [`Explanation`](crate::Explanation), such as `movement` for
    /// location, velocity and rotation.
    pub name: &'static str,
    /// What it is, and so which way it travels.
    pub kind: MemberKind,
    /// How many values or calls travelled. An array counts once for each element that did.
    pub count: u64,
    /// The size of those values, or of those calls' arguments.
    pub bits: u64,
}

/// What a [`MemberTraffic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemberKind {
    /// A replicated field, or a built-in value.
    Field,
    /// A `client` or `multicast` call.
    CallToClient,
    /// A `server` call.
    CallToServer,
    /// The answers to a `server` call that has a `reply`.
    Reply,
}

impl Traffic {
    /// The class of this name, if it had any traffic.
    pub fn class(&self, name: &str) -> Option<&ClassTraffic> {
        self.classes.iter().find(|class| class.name == name)
    }

    /// The bytes, of both directions, that are no field's or call's: headers, acknowledgements, the handshake, which
    /// actor and member each value is for, and reliable data that had to be sent again.
    pub fn overhead_bytes(&self) -> f64 {
        let members: f64 = self.classes.iter().map(ClassTraffic::bytes).sum();
        ((self.bytes_sent + self.bytes_received) as f64 - members).max(0.0)
    }

    /// An amount as a rate over this span, or zero if no time has passed.
    pub fn per_second(&self, amount: f64) -> f64 {
        if self.duration.is_zero() { 0.0 } else { amount / self.duration.as_secs_f64() }
    }
}

impl ClassTraffic {
    /// The field or call of this name, if it had any traffic.
    pub fn member(&self, name: &str) -> Option<&MemberTraffic> {
        self.members.iter().find(|member| member.name == name && member.kind != MemberKind::Reply)
    }

    /// The answers to the call of this name, if it had any.
    pub fn replies(&self, name: &str) -> Option<&MemberTraffic> {
        self.members.iter().find(|member| member.name == name && member.kind == MemberKind::Reply)
    }

    /// The bytes of all its fields and calls.
    pub fn bytes(&self) -> f64 {
        self.members.iter().map(MemberTraffic::bytes).sum()
    }
}

impl MemberTraffic {
    /// Its [`bits`](Self::bits) in bytes.
    pub fn bytes(&self) -> f64 {
        self.bits as f64 / 8.0
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |f: &mut fmt::Formatter<'_>, name: &str, bytes: f64| {
            write!(f, "\n{name:28} {:9.1}", self.per_second(bytes))
        };
        write!(f, "{:28} {:>9} {:>9}", format!("over {:.1} s", self.duration.as_secs_f64()), "bytes/s", "times/s")?;
        row(f, "sent", self.bytes_sent as f64)?;
        row(f, "received", self.bytes_received as f64)?;
        row(f, "overhead", self.overhead_bytes())?;
        for class in &self.classes {
            row(f, class.name, class.bytes())?;
            for member in &class.members {
                let brackets = match member.kind {
                    MemberKind::Field => "",
                    MemberKind::Reply => "() reply",
                    MemberKind::CallToClient | MemberKind::CallToServer => "()",
                };
                row(f, &format!("  {}{brackets}", member.name), member.bytes())?;
                write!(f, " {:9.1}", self.per_second(member.count as f64))?;
            }
        }
        Ok(())
    }
}
