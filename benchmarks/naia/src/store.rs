//! The entity store that naia needs of a game without Bevy: as plain and quick as one can be.

use naia_shared::{
    ComponentFieldUpdate, ComponentKind, ComponentKinds, ComponentUpdate, EntityAndGlobalEntityConverter,
    GlobalWorldManagerType, LocalEntityAndGlobalEntityConverter, ReplicaDynMut, ReplicaDynMutWrapper, ReplicaDynRef,
    ReplicaDynRefWrapper, ReplicaMutTrait, ReplicaMutWrapper, ReplicaRefTrait, ReplicaRefWrapper, Replicate,
    ReplicatedComponent, SerdeErr, WorldMutType, WorldRefType,
};

type Components = Vec<(ComponentKind, Box<dyn Replicate>)>;

/// An entity is an index, which is never used again.
#[derive(Default)]
pub struct Store {
    entities: Vec<Option<Components>>,
}

impl Store {
    fn find(&self, entity: u32, kind: ComponentKind) -> Option<&dyn Replicate> {
        let (_, component) = self.entities[entity as usize].as_ref()?.iter().find(|(other, _)| *other == kind)?;
        Some(component.as_ref())
    }

    fn find_mut(&mut self, entity: u32, kind: ComponentKind) -> Option<&mut dyn Replicate> {
        let (_, component) = self.entities[entity as usize].as_mut()?.iter_mut().find(|(other, _)| *other == kind)?;
        Some(component.as_mut())
    }
}

/// A borrow, in the form that naia takes it.
struct Lent<T>(T);

impl<T: Replicate> ReplicaRefTrait<T> for Lent<&T> {
    fn to_ref(&self) -> &T {
        self.0
    }
}

impl<T: Replicate> ReplicaRefTrait<T> for Lent<&mut T> {
    fn to_ref(&self) -> &T {
        self.0
    }
}

impl<T: Replicate> ReplicaMutTrait<T> for Lent<&mut T> {
    fn to_mut(&mut self) -> &mut T {
        self.0
    }
}

impl WorldRefType<u32> for &mut Store {
    fn entities(&self) -> Vec<u32> {
        (0..).zip(&self.entities).filter_map(|(entity, components)| components.as_ref().map(|_| entity)).collect()
    }

    fn has_entity(&self, &entity: &u32) -> bool {
        matches!(self.entities.get(entity as usize), Some(Some(_)))
    }

    fn has_component<T: ReplicatedComponent>(&self, entity: &u32) -> bool {
        self.has_component_of_kind(entity, &ComponentKind::of::<T>())
    }

    fn has_component_of_kind(&self, &entity: &u32, &kind: &ComponentKind) -> bool {
        self.find(entity, kind).is_some()
    }

    fn component<T: ReplicatedComponent>(&self, &entity: &u32) -> Option<ReplicaRefWrapper<'_, T>> {
        let component: &T = self.find(entity, ComponentKind::of::<T>())?.to_any().downcast_ref()?;
        Some(ReplicaRefWrapper::new(Lent(component)))
    }

    fn component_of_kind(&self, &entity: &u32, &kind: &ComponentKind) -> Option<ReplicaDynRefWrapper<'_>> {
        self.find(entity, kind).map(|component| ReplicaDynRefWrapper::new(ReplicaDynRef::new(component)))
    }
}

/// The methods for prediction and client authority, which no workload uses.
macro_rules! never_called {
    ($($name:ident($($Argument:ty),*) $(-> $Result:ty)?;)*) => {$(
        fn $name(&mut self, $(_: $Argument),*) $(-> $Result)? {
            harness::fail(concat!("naia called `", stringify!($name), "`, which this store lacks"))
        }
    )*};
}

type Converter<'a> = &'a dyn EntityAndGlobalEntityConverter<u32>;
type Manager<'a> = &'a dyn GlobalWorldManagerType;

impl WorldMutType<u32> for &mut Store {
    fn spawn_entity(&mut self) -> u32 {
        let entity = self.entities.len() as u32;
        self.entities.push(Some(Components::new()));
        entity
    }

    fn despawn_entity(&mut self, &entity: &u32) {
        self.entities[entity as usize] = None;
    }

    fn component_kinds(&mut self, &entity: &u32) -> Vec<ComponentKind> {
        self.entities[entity as usize].iter().flatten().map(|&(kind, _)| kind).collect()
    }

    fn component_mut<T: ReplicatedComponent>(&mut self, &entity: &u32) -> Option<ReplicaMutWrapper<'_, T>> {
        let component: &mut T = self.find_mut(entity, ComponentKind::of::<T>())?.to_any_mut().downcast_mut()?;
        Some(ReplicaMutWrapper::new(Lent(component)))
    }

    fn component_mut_of_kind(&mut self, &entity: &u32, &kind: &ComponentKind) -> Option<ReplicaDynMutWrapper<'_>> {
        self.find_mut(entity, kind).map(|component| ReplicaDynMutWrapper::new(ReplicaDynMut::new(component)))
    }

    fn component_apply_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        &entity: &u32,
        &kind: &ComponentKind,
        update: ComponentUpdate,
    ) -> Result<(), SerdeErr> {
        let Some(component) = self.find_mut(entity, kind) else { return Ok(()) };
        component.read_apply_update(converter, update)
    }

    fn component_apply_field_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        &entity: &u32,
        &kind: &ComponentKind,
        update: ComponentFieldUpdate,
    ) -> Result<(), SerdeErr> {
        let Some(component) = self.find_mut(entity, kind) else { return Ok(()) };
        component.read_apply_field_update(converter, update)
    }

    fn insert_component<T: ReplicatedComponent>(&mut self, entity: &u32, component: T) {
        self.insert_boxed_component(entity, Box::new(component));
    }

    fn insert_boxed_component(&mut self, &entity: &u32, component: Box<dyn Replicate>) {
        let components = self.entities[entity as usize].as_mut().expect("naia adds only to living entities");
        components.push((component.kind(), component));
    }

    fn remove_component<T: ReplicatedComponent>(&mut self, entity: &u32) -> Option<T> {
        let component = self.remove_component_of_kind(entity, &ComponentKind::of::<T>())?;
        component.to_boxed_any().downcast().ok().map(|component| *component)
    }

    fn remove_component_of_kind(&mut self, &entity: &u32, kind: &ComponentKind) -> Option<Box<dyn Replicate>> {
        let components = self.entities[entity as usize].as_mut()?;
        components.extract_if(.., |(other, _)| other == kind).next().map(|(_, component)| component)
    }

    never_called! {
        local_duplicate_entity(&u32) -> u32;
        local_duplicate_components(&u32, &u32);
        mirror_entities(&u32, &u32);
        mirror_components(&u32, &u32, &ComponentKind);
        entity_publish(&ComponentKinds, Converter<'_>, Manager<'_>, &u32);
        entity_unpublish(&u32);
        component_publish(&ComponentKinds, Converter<'_>, Manager<'_>, &u32, &ComponentKind);
        component_unpublish(&u32, &ComponentKind);
        entity_enable_delegation(&ComponentKinds, Converter<'_>, Manager<'_>, &u32);
        entity_disable_delegation(&u32);
        component_enable_delegation(&ComponentKinds, Converter<'_>, Manager<'_>, &u32, &ComponentKind);
        component_disable_delegation(&u32, &ComponentKind);
    }
}
