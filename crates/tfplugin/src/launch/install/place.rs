//! Which filesystem mirror to install into.

use std::{
    env::{self, consts},
    path::{Path, PathBuf},
};

use super::Error;

#[derive(clap::Args)]
pub struct Place {
    /// Only for the root module in this folder, not for every configuration on the machine
    #[arg(long, value_name = "FOLDER", conflicts_with = "mirror")]
    project: Option<PathBuf>,
    /// A mirror folder to use in place of the one that both CLIs search by default
    #[arg(long, value_name = "FOLDER")]
    mirror: Option<PathBuf>,
}

impl Place {
    /// Every mirror that may hold an earlier install. A new one goes into the first.
    pub(super) fn mirrors(&self) -> Result<Vec<PathBuf>, Error> {
        match (&self.project, &self.mirror) {
            (Some(project), _) if !project.is_dir() => Err(Error::NoProject(project.clone())),
            (Some(project), _) => Ok(vec![project.join("terraform.d").join("plugins")]),
            (_, Some(mirror)) => Ok(vec![mirror.clone()]),
            _ => user_mirrors().ok_or(Error::NoHome),
        }
    }

    /// The root module that is served, if it is only one.
    pub(super) fn project(&self) -> Option<&Path> {
        self.project.as_deref()
    }

    /// Where an install applies, to begin a sentence.
    pub(super) fn scope(&self) -> String {
        match (&self.project, &self.mirror) {
            (Some(project), _) => format!("For a CLI that is started in the folder {}", project.display()),
            (_, Some(_)) => "In this mirror".to_owned(),
            _ => "On this machine".to_owned(),
        }
    }

    /// The flag that chooses this place again, after a space.
    pub(super) fn flag(&self) -> String {
        let flag = |name, folder: &Option<PathBuf>| Some(format!(" --{name} {}", folder.as_ref()?.display()));
        flag("project", &self.project).or_else(|| flag("mirror", &self.mirror)).unwrap_or_default()
    }
}

/// `~/.terraform.d` is never created: once it exists, OpenTofu stops reading its logins from `$XDG_CONFIG_HOME`.
fn user_mirrors() -> Option<Vec<PathBuf>> {
    if cfg!(windows) {
        return Some(vec![PathBuf::from(env::var_os("APPDATA")?).join("terraform.d").join("plugins")]);
    }
    let home = env::home_dir()?;
    let legacy = Some(home.join(".terraform.d")).filter(|folder| folder.is_dir());
    Some(legacy.into_iter().chain([data_folder(&home)]).map(|folder| folder.join("plugins")).collect())
}

/// Terraform's folder for user data, which OpenTofu searches too.
fn data_folder(home: &Path) -> PathBuf {
    if consts::OS == "macos" {
        return home.join("Library/Application Support/io.terraform");
    }
    let chosen = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    chosen.unwrap_or_else(|| home.join(".local/share")).join("terraform")
}
