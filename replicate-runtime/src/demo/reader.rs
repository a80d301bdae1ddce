//! Opens a demo, and reads its records from any time on.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::NetMode;

use super::DemoError;
use super::chunk::{Content, FIRST_CHUNK, LABEL_BYTES, Label, SIGNATURE};
use super::error::{Fault, VERSION};
use super::header::{Header, MAX_HEADER_BYTES};
use super::record_writer::micros;
use super::state::{DemoState, Record, Segment};

trait Source: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Source for T {}

/// The chunks of a file.
struct Chunks {
    source: Box<dyn Source>,
    size: u64,
}

impl Chunks {
    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> Result<(), DemoError> {
        self.source.seek(SeekFrom::Start(offset))?;
        Ok(self.source.read_exact(bytes)?)
    }

    /// The label at `offset`, unless the file ends before its chunk does.
    fn label(&mut self, offset: u64) -> Result<Option<Label>, DemoError> {
        if self.size - offset < LABEL_BYTES as u64 {
            return Ok(None);
        }
        let mut bytes = [0; LABEL_BYTES];
        self.read_at(offset, &mut bytes)?;
        match Label::parse(&bytes) {
            Ok(label) => Ok(Some(label).filter(|label| label.extent() <= self.size - offset)),
            Err(_) if self.is_zero_from(offset + LABEL_BYTES as u64 - 1)? => Ok(None),
            Err(fault) => Err(fault.at(offset)),
        }
    }

    /// After a power cut, a file can be longer than what reached the disk, with zeros for the rest.
    fn is_zero_from(&mut self, offset: u64) -> Result<bool, DemoError> {
        let mut block = [0; 4096];
        for start in (offset..self.size).step_by(block.len()) {
            let block = &mut block[..(self.size - start).min(4096) as usize];
            self.read_at(start, block)?;
            if block.iter().any(|&byte| byte != 0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn segment(&mut self, offset: u64, label: &Label) -> Result<Segment, DemoError> {
        let mut stored = vec![0; label.stored_bytes as usize];
        self.read_at(offset + LABEL_BYTES as u64, &mut stored)?;
        Ok(Segment::new(label.unpack(&stored).map_err(|fault| fault.at(offset))?, label.start, label.end))
    }

    fn header(&mut self) -> Result<(Header, u32, u64), DemoError> {
        let mut start = [0; FIRST_CHUNK as usize];
        let start = &mut start[..self.size.min(FIRST_CHUNK) as usize];
        self.read_at(0, start)?;
        let (signature, version) = start.split_at(start.len().min(SIGNATURE.len()));
        let format = match version.try_into().map(u32::from_le_bytes) {
            _ if !SIGNATURE.starts_with(signature) => return Err(DemoError::NotADemo),
            Err(_) => return Err(DemoError::Empty),
            Ok(0) => return Err(DemoError::NotADemo),
            Ok(version) if version > VERSION => return Err(DemoError::TooNew(version)),
            Ok(version) => version,
        };
        let label = self.label(FIRST_CHUNK)?.ok_or(DemoError::Empty)?;
        if label.content != Content::Header || label.plain_bytes as usize > MAX_HEADER_BYTES {
            return Err(Fault::from("it is not a header").at(FIRST_CHUNK));
        }
        let header = Header::decode(&self.segment(FIRST_CHUNK, &label)?.bytes, format);
        Ok((header.map_err(|fault| fault.at(FIRST_CHUNK))?, format, FIRST_CHUNK + label.extent()))
    }
}

/// An open demo, to give to a [`Playback`](super::Playback). It reads a chunk at a time, however long it is.
pub struct Demo {
    chunks: Chunks,
    /// Where the chunks after the header start, and where the whole ones end.
    body: std::ops::Range<u64>,
    /// In microseconds.
    length: u64,
    is_cut_off: bool,
    /// The times and offsets of keyframes.
    index: Vec<(u64, u64)>,
    /// No record before this time [leaves a loose copy](DemoState::leaves_loose_copy), and whether the search has ended.
    first_loose_copy: (u64, bool),
    state: DemoState,
    segment: Segment,
    /// Where the chunk in hand starts, and where the next one does.
    offset: u64,
    next: u64,
}

impl Demo {
    /// Opens a demo file.
    ///
    /// # Errors
    /// [`DemoError::Open`], and those of [`from_reader`](Self::from_reader).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, DemoError> {
        let path = path.as_ref();
        let file = if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
        Self::from_reader(file.map_err(DemoError::opening(path))?)
    }

    /// Opens the demo that `source` holds, such as a `Cursor` of bytes. It reads the header and each chunk's label.
    ///
    /// # Errors
    /// If it is not a demo, is too new, is damaged in those parts, ends before its header does, or cannot be read.
    pub fn from_reader(mut source: impl Read + Seek + Send + Sync + 'static) -> Result<Self, DemoError> {
        let mut chunks = Chunks { size: source.seek(SeekFrom::End(0))?, source: Box::new(source) };
        let (header, format, start) = chunks.header()?;
        let mut demo = Self {
            chunks,
            body: start..start,
            length: 0,
            is_cut_off: true,
            index: Vec::new(),
            first_loose_copy: if format == 1 { (0, false) } else { (u64::MAX, true) },
            state: DemoState::new(Arc::new(header), crate::Limits::default().world_bytes),
            segment: Segment::default(),
            offset: start,
            next: start,
        };
        demo.survey()?;
        Ok(demo)
    }

    /// Finds the length and the keyframes.
    fn survey(&mut self) -> Result<(), DemoError> {
        let mut last = None;
        while let Some(label) = self.chunks.label(self.body.end)? {
            let offset = self.body.end;
            if label.start != self.length || label.content == Content::Header {
                return Err(Fault::from("it does not follow on from the one before").at(offset));
            }
            if label.content == Content::End {
                self.is_cut_off = false;
                return Ok(());
            }
            if label.content == Content::LooseChanges {
                self.first_loose_copy.0 = self.first_loose_copy.0.min(label.start);
            }
            if label.content == Content::Keyframe {
                self.index.push((label.start, offset));
            }
            (self.length, self.body.end, last) = (label.end, offset + label.extent(), Some((offset, label)));
        }
        // The last chunk before a power cut may have its full size and not its bytes.
        if let Some((offset, label)) = last
            && self.chunks.segment(offset, &label).is_err()
        {
            (self.length, self.body.end) = (label.start, offset);
            self.index.retain(|&(_, keyframe)| keyframe != offset);
        }
        Ok(())
    }

    /// How long it plays.
    pub fn length(&self) -> Duration {
        Duration::from_micros(self.length)
    }

    /// Whether it lacks its end, because of a crash or a full disk, or because it is still being recorded. It plays up
    /// to its last whole chunk.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// The game's own version that recorded it. This is a file's text: escape it before it goes to a terminal.
    pub fn game_version(&self) -> &str {
        &self.state.header().game_version
    }

    /// What kind of machine recorded it.
    pub fn recorded_on(&self) -> NetMode {
        self.state.header().net_mode
    }

    /// What the records that have been read leave.
    #[inline]
    pub(crate) fn state(&self) -> &DemoState {
        &self.state
    }

    pub(crate) fn limit_memory(&mut self, bytes: usize) {
        self.state.limit_memory(bytes);
    }

    /// Applies the next record to the state, unless there is no more up to the time `until`.
    #[inline]
    pub(crate) fn step(&mut self, until: u64) -> Result<Option<Record>, DemoError> {
        loop {
            let record = self.state.step(&mut self.segment, until).map_err(|fault| fault.at(self.offset))?;
            if record.is_some() || self.segment.unread() > 0 || self.segment.end > until || !self.load_changes()? {
                return Ok(record);
            }
        }
    }

    /// The time of the last record.
    pub(crate) fn frame_time(&self) -> Duration {
        Duration::from_micros(self.segment.time)
    }

    /// When there may next be a record.
    pub(crate) fn next_time(&self) -> Duration {
        Duration::from_micros(self.segment.next_time())
    }

    pub(crate) fn chunk_length(&self) -> Duration {
        Duration::from_micros(self.segment.end - self.segment.time)
    }

    fn label(&mut self, offset: u64) -> Result<Option<Label>, DemoError> {
        if offset < self.body.end { self.chunks.label(offset) } else { Ok(None) }
    }

    fn load_changes(&mut self) -> Result<bool, DemoError> {
        while let Some(label) = self.label(self.next)? {
            if matches!(label.content, Content::Changes | Content::LooseChanges) {
                self.load(self.next, &label)?;
                return Ok(true);
            }
            self.next += label.extent();
        }
        Ok(false)
    }

    fn load(&mut self, offset: u64, label: &Label) -> Result<(), DemoError> {
        self.segment = self.chunks.segment(offset, label)?;
        (self.offset, self.next) = (offset, offset + label.extent());
        Ok(())
    }

    /// The time and offset of the last keyframe up to a time. The start needs none.
    fn keyframe(&self, time: Duration) -> Option<(u64, u64)> {
        let earlier = &self.index[..self.index.partition_point(|&(start, _)| start <= micros(time))];
        earlier.last().copied().filter(|_| !time.is_zero())
    }

    pub(crate) fn keyframe_before(&self, time: Duration) -> Duration {
        Duration::from_micros(self.keyframe(time).map_or(0, |(time, _)| time))
    }

    /// Empties the state, and has the records that follow build it from the last keyframe up to `time`.
    pub(crate) fn rewind(&mut self, time: Duration) -> Result<(), DemoError> {
        self.state.clear();
        (self.segment, self.next) = (Segment::default(), self.body.start);
        if let Some((_, offset)) = self.keyframe(time)
            && let Some(label) = self.label(offset)?
        {
            self.load(offset, &label)?;
        }
        Ok(())
    }

    /// Whether any record up to `time` leaves a loose copy. Finding out may take reading them, though only once.
    pub(crate) fn has_loose_copies_before(&mut self, time: Duration) -> bool {
        if let (searched, false) = self.first_loose_copy
            && searched < micros(time)
        {
            // What cannot be read may have any.
            let found = self.find_loose_copy(Duration::from_micros(searched), time).unwrap_or(true);
            self.first_loose_copy = if found { (self.segment.time, true) } else { (micros(time), false) };
        }
        matches!(self.first_loose_copy, (first, true) if first <= micros(time))
    }

    fn find_loose_copy(&mut self, from: Duration, until: Duration) -> Result<bool, DemoError> {
        self.rewind(from)?;
        while let Some(record) = self.step(micros(until))? {
            if self.state.leaves_loose_copy(record) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl fmt::Debug for Demo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Demo");
        fields.field("length", &self.length()).field("is_cut_off", &self.is_cut_off).finish_non_exhaustive()
    }
}
