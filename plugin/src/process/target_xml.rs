//! A [`Description`] as the `target.xml` that both LLDB and GDB read.

use std::collections::BTreeSet;

use super::{Description, Encoding, Register, Role};

/// Writes `target.xml`. Each debugger ignores the attributes that are the other's.
pub fn target_xml(description: &Description) -> String {
    let mut xml = String::from("<?xml version=\"1.0\"?>\n<target version=\"1.0\">\n");
    if !description.architecture.is_empty() {
        xml += &format!("<architecture>{}</architecture>\n", xml_text(&description.architecture));
    }
    if description.triple.contains("-linux") {
        xml += "<osabi>GNU/Linux</osabi>\n";
    }
    let offsets = offsets(&description.registers);
    let numbered: Vec<_> = description.registers.iter().enumerate().collect();
    for feature in numbered.chunk_by(|(_, a), (_, b)| a.feature == b.feature) {
        xml += &format!("<feature name=\"{}\">\n", xml_text(&feature[0].1.feature));
        let vectors = feature.iter().filter(|(_, it)| it.encoding == Encoding::Vector);
        for size in vectors.map(|(_, it)| it.size).collect::<BTreeSet<_>>() {
            xml += &format!("<vector id=\"bytes{size}\" type=\"uint8\" count=\"{size}\"/>\n");
        }
        for &(number, register) in feature {
            xml += &element(register, number, offsets[number]);
        }
        xml += "</feature>\n";
    }
    xml + "</target>\n"
}

/// Escapes text for an element or a quoted attribute.
pub fn xml_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Where each register lies in a `g` reply.
fn offsets(registers: &[Register]) -> Vec<usize> {
    let mut end = 0;
    let mut place = |register: &Register| {
        let start = end;
        end += if register.slice_of.is_none() { register.size } else { 0 };
        start
    };
    let starts: Vec<_> = registers.iter().map(&mut place).collect();
    let offset = |(register, &start): (&Register, _)| {
        register.slice_of.map_or(start, |slice| starts[slice.register] + slice.offset)
    };
    registers.iter().zip(&starts).map(offset).collect()
}

fn element(register: &Register, number: usize, offset: usize) -> String {
    let (encoding, format) = match register.encoding {
        Encoding::Unsigned => ("uint", "hex"),
        Encoding::Float => ("ieee754", "float"),
        Encoding::Vector => ("vector", "vector-uint8"),
    };
    let dwarf = register.dwarf.map(|number| number.to_string());
    let attributes = [
        ("name", Some(register.name.clone())),
        ("altname", register.alias.clone()),
        ("bitsize", Some((register.size * 8).to_string())),
        ("regnum", Some(number.to_string())),
        ("offset", Some(offset.to_string())),
        ("type", Some(gdb_type(register))),
        ("encoding", Some(encoding.into())),
        ("format", Some(format.into())),
        ("group", register.group.clone()),
        ("dwarf_regnum", dwarf.clone()),
        ("ehframe_regnum", dwarf),
        ("generic", register.role.map(generic_name)),
        ("value_regnums", register.slice_of.map(|slice| slice.register.to_string())),
    ];
    let written =
        |(key, value): (_, Option<String>)| Some(format!(" {key}=\"{}\"", xml_text(&value?)));
    format!("<reg{}/>\n", attributes.into_iter().filter_map(written).collect::<String>())
}

fn gdb_type(register: &Register) -> String {
    match (&register.gdb_type, register.encoding, register.role) {
        (Some(name), ..) => name.clone(),
        (_, Encoding::Vector, _) => format!("bytes{}", register.size),
        (_, Encoding::Float, _) => "float".into(),
        (_, _, Some(Role::Pc | Role::Ra)) => "code_ptr".into(),
        (_, _, Some(Role::Sp | Role::Fp)) => "data_ptr".into(),
        _ => "int".into(),
    }
}

fn generic_name(role: Role) -> String {
    match role {
        Role::Pc => "pc".into(),
        Role::Sp => "sp".into(),
        Role::Fp => "fp".into(),
        Role::Ra => "ra".into(),
        Role::Flags => "flags".into(),
        Role::Tp => "tp".into(),
        Role::Argument(position) => format!("arg{position}"),
    }
}
