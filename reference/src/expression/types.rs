//! Reads a variable's type out of DWARF.

use gimli::{AttributeValue, DebuggingInformationEntry, DwAt, EndianSlice, LittleEndian, UnitRef};

use super::value::{Member, Type};

pub(super) type Reader<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;
pub(super) type Unit<'a, 'u> = UnitRef<'u, Reader<'a>>;

/// Types may refer to themselves. What lies deeper than this, or past this many entries, is opaque.
const MAX_DEPTH: u32 = 16;
const MAX_ENTRIES: u32 = 10_000;

pub(super) fn follow<'a>(
    unit: Unit<'a, '_>,
    entry: &Entry<'a>,
    attribute: DwAt,
) -> Option<Entry<'a>> {
    let AttributeValue::UnitRef(offset) = entry.attr_value(attribute)? else { return None };
    unit.entry(offset).ok()
}

pub(super) fn name<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>) -> Option<String> {
    Some(
        unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?.to_string_lossy().into_owned(),
    )
}

fn number(entry: &Entry, attribute: DwAt) -> Option<u32> {
    entry.attr_value(attribute)?.udata_value()?.try_into().ok()
}

fn children<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>) -> Option<Vec<Entry<'a>>> {
    let mut tree = unit.entries_tree(Some(entry.offset())).ok()?;
    let mut nodes = tree.root().ok()?.children();
    Some(std::iter::from_fn(|| Some(nodes.next().ok()??.entry().clone())).collect())
}

/// The type of a variable or a member.
pub(super) fn type_of<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>) -> Type {
    Walk { unit, entries_left: MAX_ENTRIES }.type_of(entry, 0)
}

struct Walk<'a, 'u> {
    unit: Unit<'a, 'u>,
    entries_left: u32,
}

impl<'a> Walk<'a, '_> {
    fn type_of(&mut self, entry: &Entry<'a>, depth: u32) -> Type {
        self.entries_left = self.entries_left.saturating_sub(1);
        let definition = follow(self.unit, entry, gimli::DW_AT_type)
            .filter(|_| depth < MAX_DEPTH && self.entries_left > 0);
        definition.and_then(|definition| self.read(&definition, depth + 1)).unwrap_or(Type::Opaque)
    }

    fn read(&mut self, entry: &Entry<'a>, depth: u32) -> Option<Type> {
        let size = number(entry, gimli::DW_AT_byte_size);
        let pointer_size = self.unit.encoding().address_size.into();
        Some(match entry.tag() {
            gimli::DW_TAG_base_type => match entry.attr_value(gimli::DW_AT_encoding)? {
                AttributeValue::Encoding(gimli::DW_ATE_float) => {
                    Type::Float(size.filter(|size| [4, 8].contains(size))?)
                }
                AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => {
                    Type::Signed(size?)
                }
                _ => Type::Unsigned(size?),
            },
            gimli::DW_TAG_pointer_type => {
                Type::Pointer(self.type_of(entry, depth).into(), pointer_size)
            }
            gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
                Type::Reference(self.type_of(entry, depth).into(), pointer_size)
            }
            gimli::DW_TAG_array_type => {
                let counts = children(self.unit, entry)?
                    .into_iter()
                    .take(MAX_DEPTH as usize)
                    .map(|it| number(&it, gimli::DW_AT_count));
                counts.rfold(self.type_of(entry, depth), |element, count| {
                    Type::Array(element.into(), count.unwrap_or(0))
                })
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                let members = children(self.unit, entry)?
                    .iter()
                    .filter_map(|child| self.member(child, depth))
                    .collect();
                Type::Struct { size: size?, members }
            }
            // A typedef, a qualifier or an enumeration.
            _ => self.type_of(entry, depth),
        })
    }

    fn member(&mut self, entry: &Entry<'a>, depth: u32) -> Option<Member> {
        let offset = number(entry, gimli::DW_AT_data_member_location)
            .filter(|_| !entry.has_attr(gimli::DW_AT_bit_size))?;
        Some(Member { name: name(self.unit, entry)?, offset, kind: self.type_of(entry, depth) })
    }
}
