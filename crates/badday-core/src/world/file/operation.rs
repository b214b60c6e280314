//! What a declared tool does when it is called.

use serde_json::{Value, json};

use super::Verb;
use super::listing::Listing;
use crate::expression::{Binding, Expression, Failure};
use crate::journal::{Filter, Seen};
use crate::problem::Problem;
use crate::state::{Fields, Record, plain};
use crate::world::transaction::Transaction;
use crate::world::{Reply, ToolError, World};
use crate::yaml::Node;

pub(super) const VARIABLES: [&str; 4] = ["args", "record", "state", "now"];

pub(super) struct Operation {
    pub(super) verb: Verb,
    pub(super) collection: String,
    pub(super) target: Option<String>,
    pub(super) target_collection: Option<String>,
    pub(super) version: Option<String>,
    /// The arguments that are not stored in the record.
    pub(super) not_fields: Vec<String>,
    pub(super) guards: Vec<Guard>,
    pub(super) computed: Computed,
    pub(super) listing: Listing,
    /// Collections to show with a record, each with its field that holds the record's id.
    pub(super) related: Vec<(String, String)>,
}

impl Operation {
    pub(super) fn run(&self, transaction: &mut Transaction, args: &Fields) -> Reply {
        let target = self.target.as_ref().and_then(|name| args.get(name));
        let id = target.map(plain).unwrap_or_default();
        match self.verb {
            Verb::Get => self.get(transaction, args, &id),
            Verb::List => {
                self.admit(transaction, args, target.map(|_| id.as_str()))?;
                Ok(self.listing.page(transaction, &self.collection, args)?)
            }
            Verb::Create => self.create(transaction, args, target.map(|_| id.as_str())),
            Verb::Update => self.update(transaction, args, &id),
            Verb::Batch => {
                let mut ids: Vec<String> =
                    target.and_then(Value::as_array).into_iter().flatten().map(plain).collect();
                let mut met = std::collections::HashSet::new();
                ids.retain(|id| met.insert(id.clone()));
                let items: Vec<Value> =
                    ids.iter().map(|id| self.update(transaction, args, id)).collect::<Result<_, _>>()?;
                Ok(json!({"items": items}))
            }
            Verb::Delete => {
                self.admit(transaction, args, Some(&id))?;
                transaction.delete(&self.collection, &id)?;
                Ok(json!({"id": id, "deleted": true}))
            }
        }
    }

    /// Finds the record that the target names, and passes the call through version and guards.
    fn admit<'a>(
        &self,
        transaction: &Transaction<'a>,
        args: &Fields,
        id: Option<&str>,
    ) -> Result<Option<&'a Record>, ToolError> {
        let mut record = None;
        if let (Some(collection), Some(id)) = (&self.target_collection, id) {
            record = Some(transaction.existing(collection, id)?);
            transaction.require_version(
                collection,
                id,
                self.version.as_ref().and_then(|name| args.get(name)),
            )?;
        }
        for guard in &self.guards {
            match guard.require.test(bindings(transaction, args, record)) {
                Ok(true) => {}
                Ok(false) | Err(Failure::Missing(_) | Failure::Null) => return Err(guard.refusal.clone()),
                Err(failure) => return Err(broken(&guard.place, &failure)),
            }
        }
        Ok(record)
    }

    fn get(&self, transaction: &mut Transaction, args: &Fields, id: &str) -> Reply {
        if transaction.state.get(&self.collection, id).is_some() {
            self.admit(transaction, args, Some(id))?;
        }
        let mut reply = Fields::clone(transaction.show(&self.collection, id)?);
        for (collection, field) in &self.related {
            let link = self.target.as_ref().map(|name| (field.clone(), args[name].clone()));
            let filter = Filter { equal: link.into_iter().collect(), ..Filter::default() };
            let (ids, items): (Vec<String>, Vec<&Record>) = transaction
                .state
                .records(collection)
                .iter()
                .filter(|(_, record)| filter.accepts(record))
                .map(|(id, record)| (id.clone(), record))
                .unzip();
            reply.insert(collection.clone(), json!(items));
            transaction.saw(Seen {
                collection: collection.clone(),
                ids,
                exhausted: Some(filter),
                ..Seen::default()
            });
        }
        Ok(reply.into())
    }

    fn create(&self, transaction: &mut Transaction, args: &Fields, target: Option<&str>) -> Reply {
        let parent = self.admit(transaction, args, target)?;
        let mut fields = self.assigned(transaction, args, parent)?;
        let id =
            fields.shift_remove("id").map_or_else(|| transaction.new_id(&self.collection), |id| plain(&id));
        if transaction.state.get(&self.collection, &id).is_some() {
            return Err(ToolError::new("already_exists", format!("`{id}` exists already.")));
        }
        Ok(json!(transaction.put(&self.collection, &id, fields)))
    }

    fn update(&self, transaction: &mut Transaction, args: &Fields, id: &str) -> Reply {
        let record = self.admit(transaction, args, Some(id))?;
        let mut fields = self.assigned(transaction, args, record)?;
        fields.shift_remove("id");
        Ok(json!(transaction.put(&self.collection, id, fields)))
    }

    fn assigned(
        &self,
        transaction: &Transaction,
        args: &Fields,
        record: Option<&Record>,
    ) -> Result<Fields, ToolError> {
        let mut fields = args.clone();
        fields.retain(|name, _| !self.not_fields.contains(name));
        fields.extend(self.computed.evaluate(transaction, args, record)?);
        Ok(fields)
    }
}

pub(super) struct Guard {
    require: Expression,
    refusal: ToolError,
    place: String,
}

impl Guard {
    pub(super) fn read(node: &Node, world: &World) -> Result<Self, Problem> {
        node.only_keys(&["require", "error", "message"])?;
        let code = node.optional("error", Node::filled_text)?.unwrap_or("invalid_request");
        Ok(Self {
            require: Expression::read(node.require("require")?, &VARIABLES, &world.initial)?,
            refusal: ToolError::new(code, node.require("message")?.filled_text()?.trim()),
            place: node.place().to_string(),
        })
    }
}

/// Fields whose values are CEL expressions, each with its place in the file.
pub(super) struct Computed(Vec<(String, Expression, String)>);

impl Computed {
    pub(super) fn read(node: Option<&Node>, world: &mut World) -> Result<Self, Problem> {
        let mut fields = Vec::new();
        for (name, value) in node.map_or(Ok(&[][..]), Node::entries)? {
            let expression = Expression::read(value, &VARIABLES, &world.initial)?;
            world.has_free_fields |= expression.source().contains('{');
            world.fields.insert(name.text()?.to_owned());
            fields.push((name.text()?.to_owned(), expression, value.place().to_string()));
        }
        Ok(Self(fields))
    }

    pub(super) fn evaluate(
        &self,
        transaction: &Transaction,
        args: &Fields,
        record: Option<&Record>,
    ) -> Result<Fields, ToolError> {
        let values = self.0.iter().map(|(name, expression, place)| {
            let value = expression
                .evaluate(bindings(transaction, args, record))
                .map_err(|failure| broken(place, &failure))?;
            Ok((name.clone(), value))
        });
        values.collect()
    }
}

fn bindings<'a>(
    transaction: &'a Transaction,
    args: &'a Fields,
    record: Option<&'a Record>,
) -> impl Fn(&str) -> Binding<'a> {
    move |variable| match variable {
        "args" => Binding::Fields(args),
        "record" => record.map_or(Binding::Json(Value::Null), |record| Binding::Fields(record)),
        "state" => Binding::State(transaction.state),
        _ => Binding::Text(&transaction.now),
    }
}

fn broken(place: &str, failure: &Failure) -> ToolError {
    ToolError::world_defect(format!("the expression at {place} failed: {failure}"))
}
