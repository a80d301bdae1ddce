//! Where an actor has been, for lag compensation.

use super::pose::Pose;
use super::time::ServerTime;
use super::track::Track;

/// One actor's recent poses, since its last teleport.
#[derive(Debug, Default)]
pub struct PoseHistory {
    track: Track<Pose>,
    teleports: u8,
}

impl PoseHistory {
    /// Adds the pose that an actor has reached between two times, and forgets what is over `seconds` old.
    pub fn record(&mut self, pose: Pose, teleports: u8, (since, now): (ServerTime, ServerTime), seconds: f32) {
        if std::mem::replace(&mut self.teleports, teleports) != teleports {
            self.track.clear();
        }
        if self.track.last().is_none_or(|(_, last)| *last != pose) {
            self.track.push(since, now, pose);
            self.track.trim(now - f64::from(seconds));
        }
    }

    /// The pose at a time, unless the actor has been teleported since the last one was recorded.
    pub fn at(&self, time: ServerTime, teleports: u8) -> Option<Pose> {
        self.track.at(time).filter(|_| teleports == self.teleports)
    }
}
