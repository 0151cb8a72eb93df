//! USD's data model, as far as a bake needs it.
//!
//! A layer is a tree of *specs*: prims, and under them attributes and relationships. A spec is nothing but a bag of
//! named *fields*. Even its type and the order of its children are fields.

use super::motion::Motion;
use crate::cache::recording::Track;

/// The numbers are those of the file format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Attribute = 1,
    Prim = 6,
    Layer = 7,
    Relationship = 8,
}

/// What an array holds. The numbers are those of the file format.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Int = 3,
    Float = 8,
    DoubleQuaternion = 16,
    Float2 = 20,
    Float3 = 24,
}

pub(super) enum Value<'a> {
    Bool(bool),
    Int(u32),
    Float(f32),
    Double(f64),
    Float2([f32; 2]),
    Float3([f32; 3]),
    Float4([f32; 4]),
    String(String),
    Token(String),
    Asset(String),
    Tokens(Vec<String>),
    TokenArray(Vec<&'static str>),
    Dictionary(Vec<(&'static str, Self)>),
    /// A list of one token, to go before those of weaker layers.
    Prepended(&'static str),
    /// A list of one path, of a spec in this layer.
    Target(String),
    /// The specifier `def`: the prim exists, and does not merely override another.
    Defined,
    /// The variability `uniform`: the property cannot be animated.
    Uniform,
    /// A track's array at frame 0.
    Array(Item, &'a Track),
    /// A track's array at every frame.
    Samples(Item, &'a Track),
    /// The one item of that.
    Singles(Item, &'a Track),
    /// A frame's array at each of the samples of a motion that belong to that frame.
    Held(Item, &'a Track, Motion<'a>),
    /// The points at each of those samples.
    Points(Motion<'a>),
    Velocities(Motion<'a>),
    Extent(Motion<'a>),
    /// A file for each frame.
    Assets(Vec<String>),
}

impl Value<'_> {
    pub fn token(text: &str) -> Self {
        Self::Token(text.to_owned())
    }
}

pub(super) struct Spec<'a> {
    pub name: String,
    pub kind: Kind,
    pub fields: Vec<(&'static str, Value<'a>)>,
    pub children: Vec<Self>,
}

impl<'a> Spec<'a> {
    fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.to_owned(), kind, fields: Vec::new(), children: Vec::new() }
    }

    pub fn layer(root: Self) -> Self {
        Self::new("", Kind::Layer).with("defaultPrim", Value::token(&root.name)).with_children(vec![root])
    }

    pub fn prim(type_name: &str, name: &str, children: Vec<Self>) -> Self {
        let prim = Self::new(name, Kind::Prim).with("specifier", Value::Defined);
        prim.with("typeName", Value::token(type_name)).with_children(children)
    }

    /// An attribute with no value yet.
    pub fn attribute(type_name: &str, name: &str) -> Self {
        Self::new(name, Kind::Attribute).with("typeName", Value::token(type_name))
    }

    pub fn constant(type_name: &str, name: &str, value: Value<'a>) -> Self {
        Self::attribute(type_name, name).with("default", value)
    }

    pub fn uniform_token(name: &str, token: &str) -> Self {
        Self::constant("token", name, Value::token(token)).with("variability", Value::Uniform)
    }

    /// An attribute that takes its value from the one at the path `source`.
    pub fn connected(type_name: &str, name: &str, source: String) -> Self {
        Self::attribute(type_name, name).with("connectionPaths", Value::Target(source))
    }

    /// An array that is animated only if it changes, so that readers can tell when topology holds still.
    pub fn array(type_name: &str, name: &str, item: Item, track: &'a Track) -> Self {
        if track.is_constant() {
            Self::constant(type_name, name, Value::Array(item, track))
        } else {
            Self::animated(type_name, name, item, track)
        }
    }

    pub fn animated(type_name: &str, name: &str, item: Item, track: &'a Track) -> Self {
        Self::attribute(type_name, name).with("timeSamples", Value::Samples(item, track))
    }

    pub fn relationship(name: &str, target: String) -> Self {
        let relationship = Self::new(name, Kind::Relationship).with("variability", Value::Uniform);
        relationship.with("targetPaths", Value::Target(target))
    }

    pub fn with(mut self, field: &'static str, value: Value<'a>) -> Self {
        self.fields.push((field, value));
        self
    }

    pub fn is_property(&self) -> bool {
        matches!(self.kind, Kind::Attribute | Kind::Relationship)
    }

    fn with_children(mut self, children: Vec<Self>) -> Self {
        for (field, properties) in [("primChildren", false), ("properties", true)] {
            let listed = children.iter().filter(|child| child.is_property() == properties);
            let names: Vec<_> = listed.map(|child| child.name.clone()).collect();
            if !names.is_empty() {
                self.fields.push((field, Value::Tokens(names)));
            }
        }
        Self { children, ..self }
    }
}
