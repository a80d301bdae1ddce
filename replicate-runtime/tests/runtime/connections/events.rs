//! A server's events reach both its hook and its queue.

use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ProblemKind, ServerConfig, ServerEvent};

use super::classes;
use crate::support::*;

fn hooked() -> Sim {
    sim_with(classes(), ServerConfig::default().on_event(|world, event| world.emit(event)))
}

#[test]
fn the_hook_and_the_queue_each_get_every_event_once() {
    let mut sim = hooked();
    let ann = sim.join(bad_link());
    sim.leave(ann);
    sim.run(secs(3));
    for events in [sim.server().take_emitted(), sim.server_endpoint().take_events()] {
        assert!(matches!(events[..], [ServerEvent::Joined { .. }, ServerEvent::Left { .. }]), "{events:?}");
    }
}

#[test]
fn events_that_are_never_taken_are_bounded_and_missed_by_nobody() {
    let (mut sim, mut handled) = (hooked(), 0);
    for _ in 0..2100 {
        let id = sim.join(Link::perfect());
        sim.leave(id);
        sim.step();
        sim.vanish(id);
        handled += sim.server().take_emitted::<ServerEvent>().len();
    }
    sim.step();
    handled += sim.server().take_emitted::<ServerEvent>().len();
    assert_eq!((handled, sim.server().take_problems()), (4200, vec![]));

    assert_eq!(sim.server_endpoint().take_events().len(), 4096);
    let [problem] = &sim.server().take_problems()[..] else { panic!() };
    assert!(problem.kind == ProblemKind::Overflow && problem.detail.contains("104 events"), "{problem}");
}
