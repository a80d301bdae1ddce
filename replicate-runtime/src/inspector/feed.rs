//! The queues between a server's tick and the inspector's threads. The tick never waits on them.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::period::Period;
use super::sight::{Question, Sight};
use crate::demo::header::Header;
use crate::demo::state::Segment;
use crate::traffic::Ledger;

/// About half a minute's.
const MAX_SAMPLES: usize = 330;
const MAX_QUESTIONS: usize = 8;
const PATIENCE: Duration = Duration::from_millis(1500);

pub enum Sample {
    /// The records start from nothing at this time.
    Restart(Duration),
    Records(Segment),
    Period(Period, Ledger),
}

type Asked = (Question, oneshot::Sender<Option<Sight>>);

/// The server's end.
pub struct Feed {
    header: Arc<Header>,
    samples: mpsc::Sender<Sample>,
    questions: mpsc::Receiver<Asked>,
    /// What serves the page, for as long as the server lasts.
    _host: Box<dyn Send + Sync>,
}

/// Puts questions to the server.
pub struct Asker(mpsc::Sender<Asked>);

pub fn open(header: Arc<Header>, host: Box<dyn Send + Sync>) -> (Feed, mpsc::Receiver<Sample>, Asker) {
    let ((samples, arrivals), (asker, questions)) = (mpsc::channel(MAX_SAMPLES), mpsc::channel(MAX_QUESTIONS));
    (Feed { header, samples, questions, _host: host }, arrivals, Asker(asker))
}

impl Feed {
    pub fn header(&self) -> Arc<Header> {
        Arc::clone(&self.header)
    }

    /// Returns false if the sample was dropped, because the inspector is too far behind.
    pub fn send(&self, sample: Sample) -> bool {
        self.samples.try_send(sample).is_ok()
    }

    pub fn is_drained(&self) -> bool {
        self.samples.capacity() == MAX_SAMPLES && !self.samples.is_closed()
    }

    /// Answers one question at most, which bounds what any number of pages add to a tick.
    pub fn answer(&mut self, answer: impl FnOnce(&Question) -> Option<Sight>) {
        if let Ok((question, reply)) = self.questions.try_recv()
            && !reply.is_closed()
        {
            _ = reply.send(answer(&question));
        }
    }
}

impl Asker {
    pub async fn ask(&self, question: Question) -> Result<Sight, &'static str> {
        let (reply, answer) = oneshot::channel();
        let asking = async {
            self.0.send((question, reply)).await.ok()?;
            answer.await.ok()
        };
        let answer = tokio::time::timeout(PATIENCE, asking).await.ok().flatten();
        answer
            .ok_or("The server is not ticking, so it cannot say what this client has.")?
            .ok_or("This client has left.")
    }
}
