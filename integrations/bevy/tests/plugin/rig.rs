//! A host, its clients and their actors.

use std::time::Duration;

use bevy::ecs::query::QueryFilter;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use replicate_bevy::prelude::*;
use replicate_runtime::sim::{Link, Network};

/// Frames that do not line up with the fixed step.
pub const FRAME: Duration = Duration::from_millis(7);
pub const SPEED: f32 = 100.0;

#[derive(Actor, Default)]
#[actor(kind = controller)]
pub struct Player;

#[derive(Actor, Default)]
#[actor(always_relevant, smoothing = interpolate)]
pub struct Barrel {
    #[replicated]
    pub health: u8,
    #[replicated(precision = 0.5)]
    pub glow: Vec3,
}

#[derive(Message, Clone, Debug, PartialEq)]
pub struct Boom(pub u8);

#[actor]
impl Barrel {
    #[rpc(multicast, reliable)]
    pub fn explode(&mut self, cx: &mut Context<Self>, size: u8) {
        cx.emit(Boom(size));
    }

    #[rpc(server, reliable)]
    pub fn repair(&mut self, _: &mut Context<Self>) {
        self.health = 100;
    }
}

#[derive(Actor, Default)]
#[actor(client_moved = SPEED)]
pub struct Cart(#[actor(base)] pub Barrel);

#[derive(Actor, Default)]
#[actor(kind = pawn, predicted, always_relevant, smoothing = interpolate)]
pub struct Runner;

impl Predict for Runner {
    type Input = Vec3;
    type State = ();

    fn step(&mut self, cx: &mut Context<Self>, walk: &Vec3, dt: f32) {
        cx.set_location(cx.location() + Vector::from(*walk * SPEED * dt));
    }

    fn save(&self) {}
    fn restore(&mut self, (): ()) {}
}

#[derive(Component, Debug, PartialEq)]
pub struct Health(pub u8);

/// Every message of a type so far.
#[derive(Resource)]
pub struct Heard<M: Message>(pub Vec<M>);

pub fn listen<M: Message + Clone>(app: &mut App) {
    app.insert_resource(Heard::<M>(Vec::new()));
    app.add_systems(Last, |mut messages: MessageReader<M>, mut heard: ResMut<Heard<M>>| {
        heard.0.extend(messages.read().cloned())
    });
}

pub fn app(axes: Axes) -> App {
    let mut app = App::new();
    let classes = Classes::new().with::<Player>().with::<Cart>().with::<Runner>();
    app.add_plugins((MinimalPlugins, TransformPlugin, ReplicatePlugin::new(classes).axes(axes)))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .mirror(|barrel: &Barrel| Health(barrel.health))
        .add_emitted::<Boom>()
        .add_systems(Update, |mut joins: MessageReader<PlayerJoined>, mut net: ResMut<Net>| {
            joins.read().for_each(|joined| _ = net.spawn(Player, joined.spawn_params()));
        });
    listen::<Boom>(&mut app);
    listen::<NetMessage<Problem>>(&mut app);
    app
}

pub fn net(app: &mut App) -> Mut<'_, Net> {
    app.world_mut().resource_mut()
}

pub fn state(app: &App) -> NetState {
    **app.world().resource::<State<NetState>>()
}

pub fn count<F: QueryFilter>(app: &mut App) -> usize {
    app.world_mut().query_filtered::<(), F>().iter(app.world()).count()
}

#[track_caller]
pub fn entity(app: &mut App, actor: ActorRef<impl ?Sized>) -> EntityWorldMut<'_> {
    let entity = net(app).entity(actor).unwrap();
    app.world_mut().entity_mut(entity)
}

#[track_caller]
pub fn transform(app: &mut App, actor: ActorRef<impl ?Sized>) -> Mut<'_, Transform> {
    entity(app, actor).into_mut().unwrap()
}

#[track_caller]
pub fn global(app: &mut App, actor: ActorRef<impl ?Sized>) -> Transform {
    entity(app, actor).get::<GlobalTransform>().unwrap().compute_transform()
}

pub fn lossy() -> Link {
    Link::perfect().latency(Duration::from_millis(50)).jitter(Duration::from_millis(20)).loss(0.1)
}

pub struct Rig {
    pub network: Network,
    pub host: App,
    pub client: App,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(Axes::SAME, |_| {})
    }

    pub fn with(axes: Axes, prepare: impl Fn(&mut App)) -> Self {
        let ((network, transport), [mut host, mut client]) = (Network::new(1), [app(axes), app(axes)]);
        [&mut host, &mut client].into_iter().for_each(prepare);
        net(&mut host).host(ServerConfig::default(), transport).unwrap();
        net(&mut client).join(ClientConfig::default(), network.connect(lossy())).unwrap();
        let mut rig = Self { network, host, client };
        rig.run(2.0);
        assert_eq!(state(&rig.client), NetState::Joined);
        rig
    }

    pub fn frame(&mut self) {
        self.network.advance(FRAME);
        self.host.update();
        self.client.update();
    }

    pub fn run(&mut self, seconds: f32) {
        (0..(seconds / FRAME.as_secs_f32()) as u32).for_each(|_| self.frame());
    }

    pub fn spawn<T: Actor + Default>(&mut self, params: SpawnParams) -> ActorRef<T> {
        let actor = net(&mut self.host).spawn(T::default(), params);
        self.run(1.0);
        actor
    }

    pub fn for_client(&mut self) -> SpawnParams {
        SpawnParams::default().owner(net(&mut self.client).local_player::<Player>()).autonomous()
    }

    pub fn update<T: 'static>(&mut self, actor: ActorRef<T>, change: impl FnOnce(&mut T, &mut Context<T>)) {
        net(&mut self.host).update(actor, change).unwrap();
    }

    pub fn apps(&mut self) -> [&mut App; 2] {
        [&mut self.host, &mut self.client]
    }

    #[track_caller]
    pub fn assert_no_problems(&mut self) {
        for app in self.apps() {
            assert_eq!(format!("{:?}", app.world().resource::<Heard<NetMessage<Problem>>>().0), "[]");
        }
    }
}

impl Drop for Rig {
    /// Or each app would wait for an answer from the other, which no longer runs.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.apps().into_iter().for_each(|app| net(app).leave());
            self.run(3.0);
        }
    }
}
