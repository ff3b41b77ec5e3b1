//! The nodes of debug information. Each is read field by field in the order of its record. A field
//! at its default is left out, so the text holds only fields that the producer knows.

use super::dwarf::{self, Names};
use super::error::{BitcodeError, Result};
use super::metadata::{Metadata, Reference};
use super::number::Wide;
use super::record::Record;
use super::text::{Piece, Separator, Text, put, word_if};

type ReadFields = fn(&mut Node) -> Result<()>;

pub fn write_node(out: &mut Text, record: &mut Record, metadata: &Metadata) -> Result<()> {
    let (name, read): (&str, ReadFields) = match record.code {
        7 => ("DILocation", location),
        12 => ("GenericDINode", generic),
        13 => ("DISubrange", subrange),
        14 => ("DIEnumerator", enumerator),
        15 => ("DIBasicType", basic_type),
        16 => ("DIFile", file),
        17 => ("DIDerivedType", derived_type),
        18 => ("DICompositeType", composite_type),
        19 => ("DISubroutineType", subroutine_type),
        20 => ("DICompileUnit", compile_unit),
        21 => ("DISubprogram", subprogram),
        22 => ("DILexicalBlock", |n| n.scope()?.refs(["file"])?.numbers(["line", "column"]).end()),
        23 => ("DILexicalBlockFile", lexical_block_file),
        24 => ("DINamespace", namespace),
        25 => ("DITemplateTypeParameter", template_type),
        26 => ("DITemplateValueParameter", template_value),
        27 => ("DIGlobalVariable", global_variable),
        28 => ("DILocalVariable", local_variable),
        30 => ("DIObjCProperty", objc_property),
        31 => ("DIImportedEntity", imported_entity),
        32 => ("DIModule", module),
        33 => ("DIMacro", macro_definition),
        34 => ("DIMacroFile", macro_file),
        37 => ("DIGlobalVariableExpression", |n| n.required("var")?.required("expr")?.end()),
        40 => ("DILabel", label),
        41 => ("DIStringType", string_type),
        44 => ("DICommonBlock", common_block),
        45 => ("DIGenericSubrange", |n| {
            n.refs(["count", "lowerBound", "upperBound", "stride"])?.end()
        }),
        47 => ("DIAssignID", |n| n.end()),
        48 => ("DISubrangeType", subrange_type),
        49 => ("DIFixedPointType", fixed_point_type),
        _ => return Err(record.unknown("metadata")),
    };
    let header = record.next()?;
    put!(out, word_if(header & 1, "distinct "), "!", name, "(");
    write_fields(out, record, metadata, header, read)
}

/// The location that a function's record gives to an instruction.
pub fn write_location(out: &mut Text, record: &mut Record, metadata: &Metadata) -> Result<()> {
    out.push("!DILocation(");
    write_fields(out, record, metadata, 0, |n| {
        n.required_number("line").numbers(["column"]).scope()?.location_tail()
    })
}

fn write_fields(
    out: &mut Text,
    record: &mut Record,
    metadata: &Metadata,
    header: u64,
    read: ReadFields,
) -> Result<()> {
    let mut node = Node { out, record: *record, metadata, header, comma: Separator::new(", ") };
    read(&mut node)?;
    record.take((record.fields.len() - node.record.fields.len()) as u64)?;
    out.push(")");
    Ok(())
}

struct Node<'n, 'b> {
    out: &'n mut Text<'b>,
    record: Record<'n>,
    metadata: &'n Metadata<'n>,
    /// The first operand: `distinct`, and above it bits that differ by node.
    header: u64,
    comma: Separator,
}

impl<'n, 'b> Node<'n, 'b> {
    fn key(&mut self, name: &str) -> &mut Text<'b> {
        put!(self.out, self.comma.next(), name, ": ");
        self.out
    }

    fn field(&mut self, name: &str, value: Option<impl Piece>) -> &mut Self {
        if let Some(value) = value {
            value.put(self.key(name));
        }
        self
    }

    fn next(&mut self) -> u64 {
        self.record.next_or_zero()
    }

    fn nonzero(&mut self) -> Option<u64> {
        Some(self.next()).filter(|&value| value != 0)
    }

    fn reference(&mut self) -> Result<Reference<'n>> {
        self.metadata.get_or_null(self.record.next_or_zero())
    }

    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    fn numbers<const N: usize>(&mut self, names: [&str; N]) -> &mut Self {
        for name in names {
            let value = self.nonzero();
            self.field(name, value);
        }
        self
    }

    fn required_number(&mut self, name: &str) -> &mut Self {
        let value = self.next();
        self.field(name, Some(value))
    }

    /// A 32-bit field that may be negative.
    fn signed(&mut self, name: &str) -> &mut Self {
        let value = self.nonzero().map(|value| i64::from(value as i32));
        self.field(name, value)
    }

    fn flag(&mut self, name: &str) -> &mut Self {
        let value = self.next();
        self.field(name, word_if(value, "true"))
    }

    fn required_flag(&mut self, name: &str) -> &mut Self {
        let value = self.next();
        self.field(name, Some(boolean(value)))
    }

    fn header_flag(&mut self, name: &str, mask: u64) -> &mut Self {
        self.field(name, word_if(self.header & mask, "true"))
    }

    fn named_unless(&mut self, name: &str, names: &Names, default: Option<u64>) -> &mut Self {
        let value = self.record.next_or(default.unwrap_or(0));
        if Some(value) != default {
            names.write(self.key(name), value);
        }
        self
    }

    fn named(&mut self, name: &str, names: &Names) -> &mut Self {
        self.named_unless(name, names, Some(0))
    }

    fn tag(&mut self, default: Option<u64>) -> &mut Self {
        self.named_unless("tag", &dwarf::TAGS, default)
    }

    fn flags(&mut self) -> &mut Self {
        if let Some(bits) = self.nonzero() {
            dwarf::write_flags(self.key("flags"), bits, dwarf::FLAGS);
        }
        self
    }

    fn string(&mut self, name: &str, absent: Option<&str>) -> Result<&mut Self> {
        match self.reference()? {
            Reference::String(quoted) => Ok(self.field(name, Some(quoted))),
            Reference::Null => Ok(self.field(name, absent)),
            _ => Err(BitcodeError::new(format!("the field `{name}` is not a string"))),
        }
    }

    fn strings<const N: usize>(&mut self, names: [&str; N]) -> Result<&mut Self> {
        names.into_iter().try_fold(self, |node, name| node.string(name, None))
    }

    fn name(&mut self) -> Result<&mut Self> {
        self.string("name", None)
    }

    fn required_string(&mut self, name: &str) -> Result<&mut Self> {
        self.string(name, Some("\"\""))
    }

    fn refs<const N: usize>(&mut self, names: [&str; N]) -> Result<&mut Self> {
        for name in names {
            let value = Some(self.reference()?).filter(|value| !matches!(value, Reference::Null));
            self.field(name, value);
        }
        Ok(self)
    }

    fn required(&mut self, name: &str) -> Result<&mut Self> {
        let value = self.reference()?;
        Ok(self.field(name, Some(value)))
    }

    fn scope(&mut self) -> Result<&mut Self> {
        self.required("scope")
    }

    fn place(&mut self) -> Result<&mut Self> {
        Ok(self.refs(["file"])?.numbers(["line"]))
    }

    /// Metadata of which an integer constant is written as a bare number.
    fn bounds<const N: usize>(&mut self, names: [&str; N]) -> Result<&mut Self> {
        for name in names {
            match self.reference()? {
                Reference::Null => continue,
                bound => match integer(bound) {
                    Some(number) => self.field(name, Some(number)),
                    None => self.field(name, Some(bound)),
                },
            };
        }
        Ok(self)
    }

    /// A size or offset, which since LLVM 21 is metadata, as a bit of the header says.
    fn size(&mut self, name: &str, metadata_bit: u64) -> Result<&mut Self> {
        if self.header & metadata_bit == 0 {
            return Ok(self.numbers([name]));
        }
        let size = self.reference()?;
        Ok(match (size, integer(size)) {
            (Reference::Null, _) | (_, Some(0)) => self,
            (_, Some(bits)) => self.field(name, Some(bits as u64)),
            _ => self.field(name, Some(size)),
        })
    }

    /// An integer that follows its length in words and its width in bits.
    fn wide(&mut self) -> Result<Wide<'n>> {
        let shape = self.record.next()?;
        Ok(Wide { width: shape & 0xFFFF_FFFF, words: self.record.take(shape >> 32)?, signed: true })
    }

    /// Refuses the layouts of LLVM 14 and older, which reuse a record's code.
    fn expect_header(&mut self, bits: u64) -> Result<&mut Self> {
        if self.header & bits == bits {
            return Ok(self);
        }
        Err(BitcodeError::unknown("layout of metadata record", self.record.code))
    }
}

fn boolean(field: u64) -> &'static str {
    if field == 0 { "false" } else { "true" }
}

fn integer(reference: Reference) -> Option<i64> {
    let Reference::Inline(text) = reference else { return None };
    text.strip_prefix('i')?.split_once(' ')?.1.parse().ok()
}

const BASE_TYPE_TAG: Option<u64> = Some(0x24);
const STRING_TYPE_TAG: Option<u64> = Some(0x12);
const TEMPLATE_VALUE_TAG: Option<u64> = Some(0x30);

fn location(n: &mut Node) -> Result<()> {
    n.required_number("line").numbers(["column"]);
    let scope = n.metadata.get(n.record.next()?)?;
    n.field("scope", Some(scope)).location_tail()
}

impl Node<'_, '_> {
    fn location_tail(&mut self) -> Result<()> {
        self.refs(["inlinedAt"])?.flag("isImplicitCode").numbers(["atomGroup", "atomRank"]).end()
    }

    /// What a basic type and a fixed-point type start with.
    fn scalar_type(&mut self) -> Result<&mut Self> {
        self.tag(BASE_TYPE_TAG).name()?.size("size", 2)?.numbers(["align"]);
        Ok(self.named("encoding", &dwarf::ENCODINGS).flags())
    }
}

fn generic(n: &mut Node) -> Result<()> {
    n.tag(None);
    let _version = n.next();
    n.strings(["header"])?;
    let operands = n.record.rest();
    let metadata = n.metadata;
    if operands.is_empty() { Ok(()) } else { metadata.write_operands(n.key("operands"), operands) }
}

fn subrange(n: &mut Node) -> Result<()> {
    n.expect_header(4)?.bounds(["count", "lowerBound", "upperBound", "stride"])?.end()
}

fn enumerator(n: &mut Node) -> Result<()> {
    let width = n.expect_header(4)?.next();
    n.required_string("name")?;
    let value = Wide { width, words: n.record.rest(), signed: n.header & 2 == 0 };
    n.field("value", Some(value)).header_flag("isUnsigned", 2).end()
}

fn basic_type(n: &mut Node) -> Result<()> {
    n.scalar_type()?.numbers(["num_extra_inhabitants", "dataSize"]).end()
}

fn fixed_point_type(n: &mut Node) -> Result<()> {
    const RATIONAL: Option<&u64> = Some(&2);
    let rational = n.scalar_type()?.record.fields.first() == RATIONAL;
    n.named_unless("kind", &dwarf::FIXED_POINT_KINDS, None).signed("factor");
    for name in ["numerator", "denominator"] {
        let value = n.wide()?;
        n.field(name, rational.then_some(value));
    }
    Ok(())
}

fn string_type(n: &mut Node) -> Result<()> {
    n.tag(STRING_TYPE_TAG).name()?;
    n.refs(["stringLength", "stringLengthExpression", "stringLocationExpression"])?;
    n.size("size", 2)?.numbers(["align"]).named("encoding", &dwarf::ENCODINGS).end()
}

fn file(n: &mut Node) -> Result<()> {
    n.required_string("filename")?.required_string("directory")?;
    n.named("checksumkind", &dwarf::CHECKSUMS).strings(["checksum"])?;
    if n.record.is_done() { Ok(()) } else { n.required_string("source")?.end() }
}

fn derived_type(n: &mut Node) -> Result<()> {
    n.tag(None).name()?.place()?.refs(["scope"])?.required("baseType")?;
    n.size("size", 2)?.numbers(["align"]).size("offset", 2)?.flags().refs(["extraData"])?;
    let address_space = n.record.optional_id();
    n.field("dwarfAddressSpace", address_space).refs(["annotations"])?;
    if let Some(signing) = n.nonzero() {
        n.field("ptrAuthKey", Some(signing & 0xF));
        n.field("ptrAuthIsAddressDiscriminated", Some(boolean(signing & 1 << 4)));
        n.field("ptrAuthExtraDiscriminator", Some(signing >> 5 & 0xFFFF));
        n.field("ptrAuthIsaPointer", Some(boolean(signing & 1 << 21)));
        n.field("ptrAuthAuthenticatesNullValues", Some(boolean(signing & 1 << 22)));
    }
    Ok(())
}

fn subrange_type(n: &mut Node) -> Result<()> {
    n.name()?.place()?.refs(["scope"])?.size("size", 2)?.numbers(["align"]).flags();
    n.refs(["baseType"])?.bounds(["lowerBound", "upperBound", "stride", "bias"])?.end()
}

fn composite_type(n: &mut Node) -> Result<()> {
    n.tag(None).name()?.place()?.refs(["scope", "baseType"])?;
    n.size("size", 4)?.numbers(["align"]).size("offset", 4)?.flags().refs(["elements"])?;
    n.named("runtimeLang", &dwarf::LANGUAGES).refs(["vtableHolder", "templateParams"])?;
    n.strings(["identifier"])?.refs([
        "discriminator",
        "dataLocation",
        "associated",
        "allocated",
    ])?;
    n.bounds(["rank"])?.refs(["annotations"])?.numbers(["num_extra_inhabitants"]);
    n.refs(["specification"])?.named_unless("enumKind", &dwarf::NUMBERS, Some(u32::MAX.into()));
    n.refs(["bitStride"])?.end()
}

fn subroutine_type(n: &mut Node) -> Result<()> {
    n.flags().required("types")?.named("cc", &dwarf::CONVENTIONS).end()
}

fn compile_unit(n: &mut Node) -> Result<()> {
    const VERSIONED_LANGUAGE: u64 = 1 << 63;
    match n.next() {
        name if name & VERSIONED_LANGUAGE != 0 => {
            dwarf::LANGUAGE_NAMES.write(n.key("sourceLanguageName"), name ^ VERSIONED_LANGUAGE);
        }
        language => dwarf::LANGUAGES.write(n.key("language"), language),
    }
    n.required("file")?.strings(["producer"])?.required_flag("isOptimized").strings(["flags"])?;
    n.required_number("runtimeVersion").strings(["splitDebugFilename"])?;
    n.named_unless("emissionKind", &dwarf::EMISSION_KINDS, None);
    n.refs(["enums", "retainedTypes", "subprograms", "globals", "imports"])?;
    n.numbers(["dwoId"]).refs(["macros"])?;
    let inlines_split = n.record.next_or(1);
    n.field("splitDebugInlining", (inlines_split == 0).then_some("false"));
    n.flag("debugInfoForProfiling").named("nameTableKind", &dwarf::NAME_TABLES);
    n.flag("rangesBaseAddress").strings(["sysroot", "sdk"])?;
    n.numbers(["sourceLanguageVersion"]).named("dialect", &dwarf::DIALECTS).end()
}

fn subprogram(n: &mut Node) -> Result<()> {
    const VIRTUALITY: u64 = 3;
    n.expect_header(6)?.scope()?.strings(["name", "linkageName"])?.place()?.refs(["type"])?;
    n.numbers(["scopeLine"]).refs(["containingType"])?;
    let flags = n.next();
    let virtual_index = n.next();
    dwarf::write_flags(n.key("spFlags"), flags, dwarf::SUBPROGRAM_FLAGS);
    n.field("virtualIndex", (flags & VIRTUALITY | virtual_index != 0).then_some(virtual_index));
    n.flags().refs(["unit", "templateParams", "declaration", "retainedNodes"])?;
    n.signed("thisAdjustment").refs(["thrownTypes", "annotations"])?;
    n.strings(["targetFuncName"])?.flag("keyInstructions").end()
}

fn lexical_block_file(n: &mut Node) -> Result<()> {
    n.scope()?.refs(["file"])?.required_number("discriminator").end()
}

fn common_block(n: &mut Node) -> Result<()> {
    n.scope()?.required("declaration")?.name()?.place()?.end()
}

fn namespace(n: &mut Node) -> Result<()> {
    n.scope()?.name()?.header_flag("exportSymbols", 2).end()
}

fn macro_definition(n: &mut Node) -> Result<()> {
    n.named_unless("type", &dwarf::MACRO_KINDS, None).numbers(["line"]);
    n.required_string("name")?.strings(["value"])?.end()
}

fn macro_file(n: &mut Node) -> Result<()> {
    const START_FILE: Option<u64> = Some(3);
    n.named_unless("type", &dwarf::MACRO_KINDS, START_FILE).numbers(["line"]);
    n.required("file")?.refs(["nodes"])?.end()
}

fn module(n: &mut Node) -> Result<()> {
    n.refs(["file"])?.scope()?.required_string("name")?;
    n.strings(["configMacros", "includePath", "apinotes"])?.numbers(["line"]).flag("isDecl").end()
}

fn template_type(n: &mut Node) -> Result<()> {
    n.name()?.required("type")?.flag("defaulted").end()
}

fn template_value(n: &mut Node) -> Result<()> {
    n.tag(TEMPLATE_VALUE_TAG).name()?.refs(["type"])?.flag("defaulted").required("value")?.end()
}

fn global_variable(n: &mut Node) -> Result<()> {
    n.expect_header(4)?.scope()?.strings(["name", "linkageName"])?.place()?.refs(["type"])?;
    n.required_flag("isLocal").required_flag("isDefinition");
    n.refs(["declaration", "templateParams"])?.numbers(["align"]).refs(["annotations"])?.end()
}

fn local_variable(n: &mut Node) -> Result<()> {
    n.expect_header(2)?.scope()?.name()?.place()?.refs(["type"])?.numbers(["arg"]).flags();
    n.numbers(["align"]).refs(["annotations"])?.end()
}

fn label(n: &mut Node) -> Result<()> {
    n.scope()?.required_string("name")?.required("file")?.required_number("line");
    n.numbers(["column"]).header_flag("isArtificial", 2);
    n.named_unless("coroSuspendIdx", &dwarf::NUMBERS, Some(u64::MAX)).end()
}

fn objc_property(n: &mut Node) -> Result<()> {
    n.name()?.place()?.strings(["setter", "getter"])?.numbers(["attributes"]).refs(["type"])?.end()
}

fn imported_entity(n: &mut Node) -> Result<()> {
    n.tag(None)
        .scope()?
        .refs(["entity"])?
        .numbers(["line"])
        .name()?
        .refs(["file", "elements"])?
        .end()
}
