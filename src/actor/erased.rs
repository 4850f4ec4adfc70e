//! What a boxed state or message needs to behave like the value inside it.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};

/// `Eq` and `Hash` in a form that a trait object can have.
pub(crate) trait Value: Any + Debug + Send {
    fn equals(&self, other: &dyn Any) -> bool;
    fn hash_into(&self, hasher: &mut dyn Hasher);
    fn any(&self) -> &dyn Any;
    fn any_mut(&mut self) -> &mut dyn Any;
}

impl<T: Any + Debug + Send + Eq + Hash> Value for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }

    fn any(&self) -> &dyn Any {
        self
    }

    fn any_mut(&mut self) -> &mut dyn Any {
        self
    }
}

/// The value itself, if `A` and `B` are one type.
#[inline]
pub(crate) fn cast<A: Any, B: Any>(value: A) -> Result<B, A> {
    let mut slot = Some(value);
    let same = (&mut slot as &mut dyn Any).downcast_mut::<Option<B>>().and_then(Option::take);
    same.ok_or_else(|| slot.expect("nothing took it"))
}

/// Hashing visits all of a value's data, so it can measure a value of any type.
pub(crate) fn hashed_bytes(value: &impl Hash) -> usize {
    struct Ruler(usize);

    impl Hasher for Ruler {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len();
        }

        fn finish(&self) -> u64 {
            self.0 as u64
        }
    }

    let mut ruler = Ruler(0);
    value.hash(&mut ruler);
    ruler.0
}

/// A part of a state that is the same all through a run, and so tells no two states apart.
#[derive(Clone, Copy)]
pub(crate) struct Constant<T>(pub(crate) T);

impl<T> PartialEq for Constant<T> {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl<T> Eq for Constant<T> {}

impl<T> Hash for Constant<T> {
    fn hash<H: Hasher>(&self, _hasher: &mut H) {}
}

impl<T> Debug for Constant<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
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
