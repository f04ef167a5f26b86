//! What `/proc` and the dynamic loader know about a process.

use std::fs::{self, File};
use std::io::{self, Read};

use goblin::elf::dynamic::{DT_DEBUG, DT_NULL};
use goblin::elf::program_header::{PT_DYNAMIC, PT_PHDR, program_header64::SIZEOF_PHDR};
use nix::unistd::Pid;

use crate::host::{Permissions, Region, SharedObject};
use crate::process::{Error, Memory, Result};

/// Where a walk of the program's own tables stops, since they may be corrupt.
const MAX_ENTRIES: usize = 1 << 16;

pub(super) fn thread_name(process: Pid, thread: Pid) -> String {
    let mut name = [0; 64];
    let file = File::open(format!("/proc/{process}/task/{thread}/comm"));
    let length = file.and_then(|mut file| file.read(&mut name)).unwrap_or(0);
    String::from_utf8_lossy(&name[..length.saturating_sub(1)]).into()
}

pub(super) fn threads(process: Pid) -> io::Result<Vec<Pid>> {
    let entries = fs::read_dir(format!("/proc/{process}/task"))?.flatten();
    Ok(entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).map(Pid::from_raw).collect())
}

/// One line of `/proc/PID/status`.
pub(super) fn status(process: Pid, key: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let value = |line: &str| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().to_owned());
    String::from_utf8_lossy(&status).lines().find_map(value)
}

pub(super) fn regions(thread: Pid) -> Result<Vec<Region>> {
    let region = |line: &str| {
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-')?;
        Some(Region {
            range: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
            permissions: Permissions::from_letters(fields.next()?),
            name: fields.nth(3).unwrap_or_default().trim_start().into(),
            protection_key: None,
        })
    };
    let mut regions = Vec::<Region>::new();
    for line in String::from_utf8_lossy(&fs::read(format!("/proc/{thread}/smaps"))?).lines() {
        match (line.strip_prefix("ProtectionKey:"), regions.last_mut()) {
            (Some(key), Some(last)) => last.protection_key = key.trim().parse().ok(),
            _ => regions.extend(region(line)),
        }
    }
    Ok(regions)
}

pub(super) fn auxv_entry(auxv: &[u8], key: u64) -> Option<u64> {
    let (words, _) = auxv.as_chunks();
    let entry = words.chunks_exact(2).find(|entry| u64::from_ne_bytes(entry[0]) == key)?;
    Some(u64::from_ne_bytes(entry[1]))
}

pub(super) fn shared_objects(memory: &mut dyn Memory, auxv: &[u8]) -> Result<Vec<SharedObject>> {
    let Some(rendezvous) = rendezvous(memory, auxv)? else { return Ok(Vec::new()) };
    let [_version, mut link_map] = words(memory, rendezvous)?;
    let mut objects = Vec::new();
    while link_map != 0 && objects.len() < MAX_ENTRIES {
        let [slide, name, dynamic_section, next] = words(memory, link_map)?;
        let mut text = [0; libc::PATH_MAX as usize];
        let length = memory.read_memory(name, &mut text).unwrap_or(0);
        let name = text[..length].split(|&byte| byte == 0).next().unwrap_or_default();
        let name = String::from_utf8_lossy(name).into();
        objects.push(SharedObject {
            name,
            link_map,
            slide,
            dynamic_section,
            namespace: rendezvous,
        });
        link_map = next;
    }
    Ok(objects)
}

/// The address of the loader's `r_debug`, which it leaves in the program's dynamic section.
fn rendezvous(memory: &mut dyn Memory, auxv: &[u8]) -> Result<Option<u64>> {
    let [headers, count] =
        [libc::AT_PHDR, libc::AT_PHNUM].map(|key| auxv_entry(auxv, key).unwrap_or(0));
    let (mut slide, mut dynamic) = (0, None);
    for index in 0..count {
        let [kind, _offset, address] = words(memory, headers + index * SIZEOF_PHDR as u64)?;
        match kind as u32 {
            PT_PHDR => slide = headers.wrapping_sub(address),
            PT_DYNAMIC => dynamic = Some(address),
            _ => {}
        }
    }
    let Some(dynamic) = dynamic.map(|address| address.wrapping_add(slide)) else { return Ok(None) };
    for index in 0..MAX_ENTRIES as u64 {
        match words(memory, dynamic.wrapping_add(16 * index)) {
            Ok([DT_DEBUG, address]) => return Ok(Some(address).filter(|&it| it != 0)),
            Ok([DT_NULL, _]) | Err(_) => break,
            Ok(_) => {}
        }
    }
    Ok(None)
}

fn words<const N: usize>(memory: &mut dyn Memory, address: u64) -> Result<[u64; N]> {
    let mut words = [[0; 8]; N];
    if memory.read_memory(address, words.as_flattened_mut())? < size_of_val(&words) {
        return Err(Error::BadAddress(address));
    }
    Ok(words.map(u64::from_ne_bytes))
}
