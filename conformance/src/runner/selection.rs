//! Which of the claimed cases to run.

use std::str::FromStr;

use super::Job;
use crate::contract::Profile;
use crate::manifest::CaseGlob;
use crate::yaml::did_you_mean;

/// Filters on a run. The default takes every case.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// If not empty, only these profiles.
    pub profiles: Vec<Profile>,
    /// If not empty, only cases with an id or a clause that matches one of these globs.
    pub only: Vec<String>,
    /// Not the cases with an id or a clause that matches one of these globs.
    pub skip: Vec<String>,
    /// Only this share of what the other filters leave.
    pub shard: Option<Shard>,
}

/// One of several equal shares, written `2/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => {
                Ok(Self { index: number - 1, count })
            }
            _ => Err("write I/N, with I from 1 to N".to_owned()),
        }
    }
}

/// A filter that cannot be what was meant.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum SelectionError {
    /// The profile is not among the manifest's.
    #[error("the manifest does not claim the profile `{0}`")]
    #[diagnostic(help("add it to `profiles`"))]
    Unclaimed(Profile),
    /// The text is no glob.
    #[error("{0}")]
    BadGlob(String),
    /// The glob selects nothing.
    #[error("no case matches `{glob}`")]
    NoMatch {
        /// The glob.
        glob: String,
        /// The nearest id.
        #[help]
        help: String,
    },
    /// Nothing is left to run.
    #[error("`--skip` leaves no case to run")]
    AllSkipped,
}

impl Selection {
    pub(super) fn choose<'a>(
        &self,
        claimed: &[Profile],
        jobs: &[Job<'a>],
    ) -> Result<Vec<Job<'a>>, SelectionError> {
        if let Some(&profile) = self.profiles.iter().find(|it| !claimed.contains(it)) {
            return Err(SelectionError::Unclaimed(profile));
        }
        let mut jobs: Vec<_> = jobs.iter().map(|&job| (job.header(), job)).collect();
        jobs.retain(|(case, _)| self.profiles.is_empty() || self.profiles.contains(&case.profile));

        let mut wanted = vec![self.only.is_empty(); jobs.len()];
        let globs =
            self.only.iter().map(|it| (it, true)).chain(self.skip.iter().map(|it| (it, false)));
        for (text, is_wanted) in globs {
            let glob: CaseGlob = text.parse().map_err(SelectionError::BadGlob)?;
            let mut matched = false;
            for ((case, _), wanted) in jobs.iter().zip(&mut wanted) {
                if case.clauses.iter().chain([&case.id]).any(|name| glob.matches(name)) {
                    (*wanted, matched) = (is_wanted, true);
                }
            }
            if !matched {
                let nearest = did_you_mean(text, jobs.iter().map(|(case, _)| case.id.as_str()));
                let help = nearest.unwrap_or_else(|| "`--list` prints the ids".to_owned());
                return Err(SelectionError::NoMatch { glob: text.clone(), help });
            }
        }
        if !self.skip.is_empty() && !wanted.contains(&true) {
            return Err(SelectionError::AllSkipped);
        }
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 0, count: 1 });
        let jobs = jobs.into_iter().zip(wanted).filter_map(|((_, job), it)| it.then_some(job));
        Ok(jobs.skip(index).step_by(count).collect())
    }
}
