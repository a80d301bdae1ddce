//! A save's classes, and where their fields, timers and conditions are in this build.

use super::report::SaveReport;
use crate::class::{Class, ClassId, SavedTimer};
use crate::schema::bytes::{Input, Malformed, Put};
use crate::schema::{ClassSchema, Conversion, FieldSchema, Schema, changed, places};
use crate::wire::Shape;
use crate::world::World;

/// The demo format whose layout of a class this has.
const SCHEMA_FORMAT: u32 = 3;

pub(super) fn write(class: &Class, out: &mut Vec<u8>) {
    let fields = class.saving.fields.iter().map(|field| field.schema.clone()).collect();
    ClassSchema {
        name: class.name.into(),
        location_precision: None,
        rotation_precision: None,
        fields,
        calls: Vec::new(),
    }
    .store(out);
    out.push(class.saving.is_skipped.into());
    out.count(class.saving.timers.len());
    class.saving.timers.iter().for_each(|timer| out.text(&timer.name));
    out.count(class.conditions.len());
    class.conditions.iter().for_each(|condition| out.text(condition.text));
}

/// A saved field's place today and what its values need, unless they are lost.
type KeptField = Option<(usize, Option<Conversion>)>;

/// A class as a save has it.
pub(super) struct SavedClass {
    pub name: String,
    pub was_skipped: bool,
    /// The class of today, if there is one.
    pub now: Option<ClassId>,
    pub fields: Vec<KeptField>,
    pub timers: Vec<(String, Option<&'static SavedTimer>)>,
    pub conditions: Vec<Option<usize>>,
    /// The subjects and causes of what each of its actors loses.
    losses: Vec<(String, String)>,
}

impl SavedClass {
    pub fn read(input: &mut Input<'_>, world: &World, reads_serde: bool) -> Result<Self, Malformed> {
        let mut schema = Schema(vec![ClassSchema::load(input, SCHEMA_FORMAT)?]);
        schema.check_foreign()?;
        let ClassSchema { name, fields, .. } = schema.0.remove(0);
        let (was_skipped, timers, conditions) = (input.flag()?, input.list(Input::text)?, input.list(Input::text)?);
        let entries = || world.registry.entries().iter();
        let now = entries().position(|entry| entry.class.name == name);
        let now = now
            .or_else(|| entries().position(|entry| entry.class.saving.aliases.contains(&&*name)))
            .map(ClassId::from_usize);
        let class = now.map(|now| world.registry[now].class);

        let method = |name: &str| {
            name.rsplit_once("::")
                .map(|(path, method)| (path.rsplit_once('.').map(|path| path.0.to_owned()), method.to_owned()))
        };
        let timer = |name: String| {
            let known = || class.into_iter().flat_map(|class| &class.saving.timers);
            // Its class may have been renamed, or it may have moved to a base.
            let found = known()
                .find(|timer| timer.name == name)
                .or_else(|| known().rfind(|timer| method(&timer.name) == method(&name)));
            (name, found)
        };
        let condition = |(place, text): (usize, &String)| {
            let earlier = conditions[..place].iter().rev().take(64).filter(|other| *other == text).count();
            class?
                .conditions
                .iter()
                .enumerate()
                .filter(|(_, own)| own.text == text)
                .nth(earlier)
                .map(|(place, _)| place)
        };
        let mut saved = Self {
            was_skipped,
            now,
            fields: fields.iter().map(|_| None).collect(),
            timers: timers.into_iter().map(timer).collect(),
            conditions: conditions.iter().enumerate().map(condition).collect(),
            losses: Vec::new(),
            name,
        };
        match class {
            None => saved.losses.push((saved.name.clone(), "is gone, or is missing from `Classes`".into())),
            Some(class) if class.saving.is_skipped => {
                saved.losses.push((saved.name.clone(), "is `#[save(skip)]` now".into()))
            }
            Some(class) => (saved.fields, saved.losses) = match_fields(&saved.name, fields, class, reads_serde),
        }
        Ok(saved)
    }

    /// The class that its actors are made as, unless they are lost.
    pub fn kept_as(&self, world: &World) -> Option<ClassId> {
        self.now.filter(|&now| !world.registry[now].class.saving.is_skipped)
    }

    /// Reports what so many of its actors have lost.
    pub fn report(&self, actors: u64, report: &mut SaveReport) {
        self.losses.iter().for_each(|(subject, cause)| report.lose(subject, cause, actors));
    }
}

/// Also gives what is lost.
fn match_fields(
    name: &str,
    mut old: Vec<FieldSchema>,
    class: &Class,
    reads_serde: bool,
) -> (Vec<KeptField>, Vec<(String, String)>) {
    let (mut fields, mut losses): (Vec<KeptField>, _) = (old.iter().map(|_| None).collect(), Vec::new());
    let new: Vec<_> = class.saving.fields.iter().map(|field| field.schema.clone()).collect();
    let subjects: Vec<_> = old.iter().map(|field| format!("{name}.{}", field.name.name)).collect();
    for field in &class.saving.fields {
        if old.iter().all(|was| was.name.name != field.schema.name.name)
            && let Some(was) = old.iter_mut().find(|was| field.aliases.contains(&was.name.name))
        {
            was.name = field.schema.name.clone();
        }
    }
    let places = places(&old, &new, |field| &field.name);
    for (((was, place), subject), kept) in old.into_iter().zip(places).zip(subjects).zip(&mut fields) {
        let mut notes = Vec::new();
        match place.map(|place| (place, Conversion::by_names(was.shape.clone(), new[place].shape.clone(), &mut notes)))
        {
            None => notes.push("is gone".into()),
            Some(_) if !reads_serde && was.shape.any(&|shape| matches!(shape, Shape::Serde(_))) => {
                notes = vec!["holds serde values in a format that this release does not read".into()];
            }
            Some((place, None)) => notes = vec![changed(&was.shape, &new[place].shape)],
            Some((place, Some(conversion))) => *kept = Some((place, Some(conversion).filter(Conversion::is_needed))),
        }
        notes.sort_unstable();
        notes.dedup();
        losses.extend(notes.into_iter().map(|note| (subject.clone(), note)));
    }
    (fields, losses)
}
