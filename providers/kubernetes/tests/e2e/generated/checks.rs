//! The three checks, for one pair of objects as one resource type.

use k8s::core::json::{entries, text};
use serde_json::Value as Json;
use tfplugin::Value;

use super::cli::{Action, Instance, Planned};
use super::exceptions::{self, Check, Context};
use super::objects::{Difference, content, describe, differences, named, update_to};
use super::pairs::Object;
use super::server::Server;

/// A configuration, and what applying it to nothing gives.
pub struct Side<'a> {
    pub object: &'a Object<'a>,
    pub config: Value,
    /// The [`content`] of the new object.
    pub fresh: Json,
}

/// One resource, and its object.
pub struct Subject<'a> {
    pub instance: Instance<'a>,
    pub server: &'a Server,
    pub name: String,
    pub is_typed: bool,
    /// The exceptions that applied.
    pub excused: Vec<&'static str>,
}

type Outcome<T = ()> = Result<T, String>;

impl Subject<'_> {
    /// Applies a configuration to nothing. `None` if that fails, and has an exception.
    pub async fn create<'o>(&mut self, object: &'o Object<'o>, config: Value) -> Outcome<Option<Side<'o>>> {
        let (mut side, instance) = (Side { object, config, fresh: Json::Null }, &mut self.instance);
        let created = async {
            instance.validate(&side.config)?;
            let planned = instance.plan(&side.config).await?;
            instance.apply(planned).await
        };
        if let Err(error) = created.await {
            return self.excuse(Check::Create, [&side, &side], &[], &error).map(|()| None);
        }
        side.fresh = self.content(&self.live(object).await?, object);
        Ok(Some(side))
    }

    /// Checks 1 and 2: an edit replaces exactly when the server refuses it, and gives what a create would.
    pub async fn edit(&mut self, from: &Side<'_>, to: &Side<'_>) -> Outcome<Action> {
        let changes = differences(&from.fresh, &to.fresh);
        let refusal = self.write(to, true).await?.err();
        let planned = self.instance.plan(&to.config).await?;
        let action = planned.action;
        match (action, refusal) {
            (Action::Replace, None) => self.excuse(Check::NeedlessReplacement, [from, to], &changes, "")?,
            (Action::Nothing | Action::Update, Some(refusal)) => {
                self.excuse(Check::MissedReplacement, [from, to], &changes, &refusal)?;
                self.instance.warnings.clear();
                return Ok(Action::Nothing);
            }
            _ => {}
        }
        if let Err(error) = self.instance.apply(planned).await {
            return self.excuse(Check::Update, [from, to], &changes, &error).map(|()| Action::Nothing);
        }
        let edited = self.content(&self.live(to.object).await?, to.object);
        self.compare(Check::Edit, [from, to], differences(&to.fresh, &edited))?;
        self.expect_empty_plan(to, from).await?;
        Ok(action)
    }

    /// Check 3: someone edits the object until it is like `other`. The plan shows that, and one apply undoes it.
    pub async fn drift(&mut self, configured: &Side<'_>, other: &Side<'_>) -> Outcome<bool> {
        let (object, sides) = (configured.object, [configured, other]);
        let mut wanted = self.content(&self.live(object).await?, object);
        if self.write(other, false).await?.is_err() {
            return Ok(false);
        }
        let drifted = self.content(&self.live(object).await?, object);
        // By default, a label or an annotation that someone adds is not drift.
        for map in ["labels", "annotations"] {
            for (key, value) in entries(&drifted["metadata"][map]) {
                if object.manifest["metadata"][map][key].is_null() && !key.starts_with("autoscaling.") {
                    wanted["metadata"][map][key] = value.clone();
                }
            }
        }
        let changes = differences(&wanted, &drifted);
        self.instance.refresh().await?;
        let planned = self.instance.plan(&configured.config).await?;
        match planned.action {
            Action::Nothing => self.compare(Check::HiddenDrift, sides, changes)?,
            _ if changes.is_empty() => self.excuse(Check::FalseDrift, sides, &self.shown(&planned), "")?,
            _ => {}
        }
        if planned.action != Action::Nothing {
            self.instance.apply(planned).await?;
            let repaired = self.content(&self.live(object).await?, object);
            self.compare(Check::Repair, sides, differences(&wanted, &repaired))?;
            self.expect_empty_plan(configured, other).await?;
        }
        Ok(true)
    }

    /// `earlier` is what the object was like before the last apply.
    pub async fn expect_empty_plan(&mut self, side: &Side<'_>, earlier: &Side<'_>) -> Outcome {
        self.instance.refresh().await?;
        let planned = self.instance.plan(&side.config).await?;
        if planned.action != Action::Nothing {
            self.excuse(Check::NextPlan, [side, earlier], &self.shown(&planned), "")?;
        }
        // What has an exception may have a warning too.
        let is_unexpected = |warning: &_| self.excused.is_empty() && !exceptions::is_expected(warning);
        match self.instance.warnings.drain(..).find(is_unexpected) {
            Some(warning) => Err(format!("unexpected warning: {}: {}", warning.summary, warning.detail)),
            None => Ok(()),
        }
    }

    pub async fn delete(&self, object: &Object<'_>) {
        self.server.delete(&self.url(object)).await;
    }

    /// Makes the object like `side` as kubectl would. The inner error is the server's refusal.
    async fn write(&self, side: &Side<'_>, dry_run: bool) -> Outcome<Outcome> {
        let live = self.live(side.object).await?;
        let update = update_to(&side.fresh, &live, &self.name);
        Ok(match self.server.edit(&self.url(side.object), update, dry_run).await {
            Err(status) if status["code"] == 422 || status["code"] == 403 => {
                Err(text(&status["message"]).lines().take(1).flat_map(str::chars).take(300).collect())
            }
            Err(status) => return Err(format!("the server cannot judge the update: {status}")),
            Ok(_)
                if live["kind"] == "CertificateSigningRequest"
                    && live["spec"] != named(&side.fresh, &self.name)["spec"] =>
            {
                Err("the server ignores a change to a request".into())
            }
            Ok(_) => Ok(()),
        })
    }

    /// Each difference needs an exception of its own.
    fn compare(&mut self, check: Check, sides: [&Side<'_>; 2], differences: Vec<Difference>) -> Outcome {
        let warnings: Vec<_> =
            self.instance.warnings.iter().map(|warning| warning.summary.as_str()).collect();
        let warnings = warnings.join(". ");
        differences.chunks(1).try_for_each(|difference| self.excuse(check, sides, difference, &warnings))
    }

    fn excuse(
        &mut self,
        check: Check,
        sides: [&Side<'_>; 2],
        differences: &[Difference],
        detail: &str,
    ) -> Outcome {
        let manifests = sides.map(|side| &side.object.manifest);
        let context = Context { check, is_typed: self.is_typed, manifests, differences, detail };
        let reason = exceptions::find(&context);
        self.excused.extend(reason);
        reason.map(drop).ok_or_else(|| format!("{check:?}: {} {detail}", describe(differences)))
    }

    fn shown(&self, planned: &Planned) -> Vec<Difference> {
        let [state, plan] = self.instance.shown(planned);
        let mut shown = differences(&state, &plan);
        shown.retain(|difference| difference.to != tfplugin::UNKNOWN);
        shown
    }

    fn url(&self, object: &Object<'_>) -> String {
        object.kind.url(&object.manifest).replace("NAME", &self.name)
    }

    async fn live(&self, object: &Object<'_>) -> Outcome<Json> {
        self.server.get(&self.url(object)).await.map_err(|status| format!("the object is gone: {status}"))
    }

    fn content(&self, live: &Json, object: &Object<'_>) -> Json {
        content(live, &self.name, &object.manifest)
    }
}
