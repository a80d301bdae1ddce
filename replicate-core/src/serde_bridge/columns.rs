//! A mirror of bitcode's working state, which foresees its panics and bounds its allocations.
//!
//! bitcode keeps one column for each position in a type: all the `x`s of a `Vec<Point>` share one, and so does each
//! level of a list. It panics if two values in a column differ in layout, and a tree makes it allocate a column for
//! every node.

use super::error::{CHANGING_LAYOUT, SerdeError};
use super::shape::Kind;

/// The columns that one value may use. Each takes bitcode under 200 bytes.
const MAX_COLUMNS: usize = 1 << 18;

/// bitcode makes room for the highest variant index in a column before anyone can see that the index is invalid.
pub(super) const MAX_VARIANTS: usize = 256;

/// Only recursion lets input multiply columns, so those under fewer options, enums and collections than this are not
/// charged for their worst case: a `Vec` of large arrays of enums stays affordable.
const FORKS_BEFORE_SUSPICION: u8 = 4;

/// The index of a column. Those of a column's children are consecutive.
pub(super) type ColumnId = usize;

#[derive(Clone, Copy)]
struct Column {
    /// `Opaque` until it is used, and `Tuple` for a struct too.
    layout: Kind,
    /// Options, enums and collections above this column.
    forks: u8,
    /// Whether the column can hold more than one value.
    shared: bool,
    first_child: u32,
    children: u32,
}

pub(super) struct Columns {
    columns: Vec<Column>,
    budget: usize,
}

impl Columns {
    pub(super) const ROOT: ColumnId = 0;

    pub(super) fn new() -> Self {
        let mut columns = Vec::with_capacity(32);
        columns.push(Column { layout: Kind::Opaque, forks: 0, shared: false, first_child: 0, children: 0 });
        Self { columns, budget: MAX_COLUMNS }
    }

    #[inline]
    pub(super) fn leaf(&mut self, id: ColumnId, layout: Kind) -> Result<(), SerdeError> {
        if self.columns[id].layout == layout { Ok(()) } else { self.claim(id, layout) }
    }

    /// Returns the column of the first field.
    #[inline]
    pub(super) fn tuple(&mut self, id: ColumnId, fields: usize) -> Result<ColumnId, SerdeError> {
        let column = self.columns[id];
        if column.layout == Kind::Tuple && column.children as usize == fields {
            return Ok(column.first_child as usize);
        }
        self.claim(id, Kind::Tuple)?;
        self.add_children(id, fields, false)
    }

    /// Returns the column of the elements or keys of a column that [`Self::leaf`] has made a sequence or a map.
    /// A map's values have the next.
    #[inline]
    pub(super) fn elements(&mut self, id: ColumnId, len: usize) -> Result<ColumnId, SerdeError> {
        let column = self.columns[id];
        if column.children == 0 { self.add_children(id, 2, len > 1) } else { Ok(column.first_child as usize) }
    }

    /// Returns the column of one variant's contents, in a column that [`Self::leaf`] has made a choice.
    #[inline]
    pub(super) fn variant(&mut self, id: ColumnId, index: u8) -> Result<ColumnId, SerdeError> {
        let (column, index) = (self.columns[id], usize::from(index));
        if index < column.children as usize {
            return Ok(column.first_child as usize + index);
        }
        Ok(self.add_children(id, (index + 1).next_power_of_two(), false)? + index)
    }

    fn claim(&mut self, id: ColumnId, layout: Kind) -> Result<(), SerdeError> {
        let column = &mut self.columns[id];
        if column.layout != Kind::Opaque {
            return Err(SerdeError::unsupported(CHANGING_LAYOUT));
        }
        column.layout = layout;
        // A column's first index is checked at once; only later ones can lie in wait.
        if matches!(layout, Kind::Option | Kind::Enum) && column.shared && column.forks >= FORKS_BEFORE_SUSPICION {
            self.spend(MAX_VARIANTS)?;
        }
        Ok(())
    }

    /// Gives a column `count` children, of which the first are the ones it had.
    fn add_children(&mut self, id: ColumnId, count: usize, repeated: bool) -> Result<ColumnId, SerdeError> {
        self.spend(count)?;
        let parent = self.columns[id];
        let child = Column {
            layout: Kind::Opaque,
            forks: parent.forks.saturating_add(u8::from(parent.layout != Kind::Tuple)),
            shared: parent.shared || repeated,
            first_child: 0,
            children: 0,
        };
        let first = self.columns.len();
        self.columns.extend_from_within(parent.first_child as usize..(parent.first_child + parent.children) as usize);
        self.columns.resize(first + count, child);
        // The budget keeps both within a `u32`.
        self.columns[id] = Column { first_child: first as u32, children: count as u32, ..parent };
        Ok(first)
    }

    fn spend(&mut self, columns: usize) -> Result<(), SerdeError> {
        self.budget = self.budget.checked_sub(columns).ok_or(SerdeError::TooLarge)?;
        Ok(())
    }
}
