//! The inspector as a game holds it.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use replicate_core::World;
use tokio::runtime::{Builder, Runtime};

use super::feed::{self, Feed};
use super::guard::Guard;
use super::http::{self, Site};
use super::reel::Reel;
use super::subject::Subject;
use super::survey;
use crate::demo::header::Header;
use crate::demo::{Demo, DemoError};

/// Serves the inspector's page to this machine, from threads of its own, until it is dropped.
///
/// Give it to [`ServerConfig::inspector`](crate::ServerConfig::inspector), or have it [show a demo](Self::show_demo).
/// The page changes nothing, but it shows every field of every actor: keep its link as you would a password.
///
/// ```
/// use replicate_runtime::inspector::Inspector;
/// use replicate_runtime::{Classes, Server, ServerConfig};
///
/// let inspector = Inspector::bind(0)?;
/// println!("inspect at {}", inspector.link());
/// let server = Server::standalone(Classes::new(), ServerConfig::default().inspector(inspector))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Inspector {
    site: Arc<Site>,
    port: u16,
    /// It is taken only to be shut down.
    runtime: Option<Runtime>,
}

impl Inspector {
    /// Listens at this port of `127.0.0.1`, or with 0 at any that is free.
    ///
    /// # Errors
    /// If the port cannot be had, or the system gives no threads or no random numbers.
    pub fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            io::Error::new(error.kind(), format!("the inspector cannot listen at 127.0.0.1:{port}: {error}"))
        })?;
        listener.set_nonblocking(true)?;
        let (port, site) = (listener.local_addr()?.port(), Arc::new(Site::new(Guard::new()?)));
        let runtime =
            Builder::new_multi_thread().worker_threads(1).thread_name("replicate-inspector").enable_all().build()?;
        let inspector = Self { site, port, runtime: Some(runtime) };
        let context = inspector.runtime().enter();
        tokio::spawn(http::serve(tokio::net::TcpListener::from_std(listener)?, Arc::clone(&inspector.site)));
        drop(context);
        Ok(inspector)
    }

    /// The page's address. It holds a random token, without which nothing is served.
    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.site.guard().token())
    }

    /// Shows a demo, in place of any other. It returns at once, and the timeline fills in as the file is read.
    ///
    /// # Errors
    /// Those of [`Demo::open`]. Damage further into the file is reported on the page.
    pub fn show_demo(&self, path: impl AsRef<Path>) -> Result<(), DemoError> {
        let path = path.as_ref();
        let (viewed, surveyed) = (Demo::open(path)?, Demo::open(path)?);
        let title = path.file_name().unwrap_or_default().to_string_lossy().into();
        let subject = Arc::new(Subject::demo(title, viewed));
        let weak = Arc::downgrade(&subject);
        self.site.show(subject);
        self.runtime().spawn_blocking(move || survey::run(surveyed, &weak));
        Ok(())
    }

    pub(crate) fn show_server(self, world: &World, version: &str) -> Feed {
        let header = Arc::new(Header::of(world, version));
        let (runtime, site) = (self.runtime().handle().clone(), Arc::clone(&self.site));
        let (feed, mut samples, asker) = feed::open(Arc::clone(&header), Box::new(self));
        let subject = Arc::new(Subject::live(version.into(), Reel::new(header), asker));
        site.show(Arc::clone(&subject));
        runtime.spawn_blocking(move || {
            while let Some(sample) = samples.blocking_recv() {
                subject.take_in(sample);
            }
        });
        feed
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is there until the inspector is dropped")
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// It leaves out the token.
impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("port", &self.port).finish_non_exhaustive()
    }
}
