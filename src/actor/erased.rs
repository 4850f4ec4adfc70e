//! What a boxed state or message needs to behave like the value inside it.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

/// `Eq` and `Hash` in a form that a trait object can have.
pub(crate) trait Value: Any + Debug + Send {
    fn equals(&self, other: &dyn Any) -> bool;
    fn hash_into(&self, hasher: &mut dyn Hasher);
}

impl<T: Any + Debug + Send + Eq + Hash> Value for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

/// Makes a box clone, compare, hash and print like the value inside it.
macro_rules! transparent {
    ($boxed:ty) => {
        impl Clone for $boxed {
            fn clone(&self) -> Self {
                self.0.duplicate()
            }
        }

        impl PartialEq for $boxed {
            fn eq(&self, other: &Self) -> bool {
                self.0.equals(&*other.0)
            }
        }

        impl Eq for $boxed {}

        impl std::hash::Hash for $boxed {
            fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
                self.0.hash_into(hasher);
            }
        }

        impl std::fmt::Debug for $boxed {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}
pub(crate) use transparent;
