// How tree draws a listing, or writes it as JSON or XML.
#include "coreutils/common/json_string.h"
#include "coreutils/common/local_clock.h"
#include "coreutils/common/modes.h"
#include "coreutils/common/paths.h"
#include "coreutils/files/tree/listing.h"
#include "text/format/format.h"
#include "text/markup.h"
#include "text/scan.h"
#include "text/time/time.h"
#include "vm/kernel/accounts.h"

namespace vshvm {
namespace {

using Order = TreeOptions::Order;

std::string_view kindOf(const Stat &file) {
  constexpr std::string_view kTypes[] = {"file", "directory", "link", "fifo", "char", "socket"};
  return kTypes[static_cast<size_t>(file.type)];
}

class Printer {
public:
  Printer(Process &proc, const TreeOptions &options, Writer &out)
      : proc_(proc), options_(options), out_(out), utf8_(proc.usesUtf8()),
        drawsUtf8_(options.charset ? equalsIgnoringAsciiCase(*options.charset, "utf-8") ||
                                         equalsIgnoringAsciiCase(*options.charset, "utf8")
                                   : utf8_) {}

  void printRoot(const Vector<TreeNode> &nodes) {
    const TreeNode &root = nodes[0];
    if (options_.isJson)
      out_.write(nodes_ ? ",\n" : "[\n");
    if (options_.isXml && !nodes_)
      out_.print("<?xml version=\"1.0\"",
                 options_.charset || utf8_ ? concat(" encoding=\"", options_.charset.value_or("UTF-8"), '"') : "",
                 "?>\n<tree>\n");
    nodes_ = nodes.data();
    const std::string_view name = options_.showsPaths ? withoutTrailingSlashes(root.name) : root.name;
    // An empty root, or one that is missing, is not counted.
    directories_ -= root.target.isDirectory() && root.count == 0 && root.note.empty();
    files_ -= root.stat.id == 0;
    bytes_ += root.stat.size;
    print(root, String(name), "", "");
  }

  void printReport() {
    const bool showsFiles = !options_.onlyDirectories;
    if (options_.isXml && options_.reports)
      out_.print("  <report>\n", options_.sumsSizes ? concat("    <size>", bytes_, "</size>\n") : "",
                 "    <directories>", directories_, "</directories>\n",
                 showsFiles ? concat("    <files>", files_, "</files>\n") : "", "  </report>\n");
    if (options_.isXml)
      return out_.write("</tree>\n");
    if (options_.isJson && options_.reports)
      out_.print("\n,\n  {\"type\":\"report\"", options_.sumsSizes ? concat(",\"size\":", bytes_) : "",
                 ",\"directories\":", directories_, showsFiles ? concat(",\"files\":", files_) : "", '}');
    if (options_.isJson)
      out_.write(options_.reports ? "\n]\n" : "\n\n]\n");
    else if (options_.reports)
      out_.print('\n',
                 options_.sumsSizes ? concat(' ', sizeText(bytes_), options_.humanBase ? "" : " bytes", " used in ")
                                    : "",
                 directories_, directories_ == 1 ? " directory" : " directories",
                 showsFiles ? concat(", ", files_, files_ == 1 ? " file" : " files") : "", '\n');
  }

private:
  String sizeText(uint64_t size) const {
    String text;
    const unsigned base = options_.humanBase;
    if (size < base || base == 0) {
      appendInteger(text, {.width = base ? 4 : 11, .letter = 'u'}, static_cast<int64_t>(size));
      return text;
    }
    size_t power = 0;
    for (; size >= uint64_t{base} * base; size /= base)
      ++power;
    appendFloat(text, {.width = 3, .precision = size / base < 10, .letter = 'f'}, static_cast<double>(size) / base);
    return text += (base == 1000 ? "kMGTPE" : "KMGTPE")[power];
  }

  String timeText(const Stat &file) const {
    const Nanoseconds time = options_.order == Order::Changed ? file.changed : file.modified, now = proc_.now();
    const bool isRecent = time <= now && time > now - kSecond * 86400 * 186;
    return formatTime(options_.timeFormat.value_or(isRecent ? "%b %e %R" : "%b %e  %Y"),
                      clock_.toCivil(Instant::fromNanoseconds(time)));
  }

  String details(const Stat &file) {
    String text;
    if (options_.showsInode)
      appendInteger(text += ' ', {.width = 7, .letter = 'u'}, static_cast<int64_t>(file.id));
    if (options_.showsMode)
      append(text, ' ', modeString(file.type, file.mode));
    constexpr Conversion kOwnerColumn{.width = 8, .precision = 32, .leftAlign = true};
    if (options_.showsOwner)
      appendText(text += ' ', kOwnerColumn, accounts_.userNameOrId(file.owner.user));
    if (options_.showsGroup)
      appendText(text += ' ', kOwnerColumn, accounts_.groupNameOrId(file.owner.group));
    if (options_.showsSize)
      append(text, ' ', sizeText(file.size));
    if (options_.showsTime)
      append(text, ' ', timeText(file));
    return text.empty() ? text : text.replace(0, 1, "[").append("]  ");
  }

  String shown(std::string_view name) const {
    String text(options_.quotes, '"');
    for (size_t offset = 0; offset < name.size();) {
      const Character character = decodeCharacter(name, offset, utf8_);
      if (!options_.unprintable || isPrintable(name[offset]) || isInClass(character.code, CharClass::Print))
        text += name.substr(offset, character.length);
      else
        append(text, options_.unprintable,
               options_.unprintable == '?' ? "" : octalString(character.code % kInvalidBase, 3));
      offset += character.length;
    }
    return text.append(options_.quotes, '"');
  }

  void printLine(const TreeNode &node, std::string_view name, std::string_view lead) {
    const String detail = node.stat.id ? details(node.stat) : String();
    out_.print(options_.detailsFirst ? detail : "", options_.indents ? lead : "", options_.detailsFirst ? "" : detail,
               shown(name));
    if (!node.link.empty())
      out_.print(" -> ", shown(node.link));
    if (const Stat &file = node.target; options_.classifies)
      out_.write(file.isDirectory()                     ? options_.onlyDirectories ? "" : "/"
                 : file.type == FileType::Fifo          ? "|"
                 : file.type == FileType::Socket        ? "="
                 : file.isRegular() && file.mode & 0111 ? "*"
                                                        : "");
    out_.print(node.note.empty() ? "" : concat("  [", node.note, ']'), '\n');
  }

  void printFields(const TreeNode &node, std::string_view name) {
    const Stat &file = node.stat;
    const bool isXml = options_.isXml;
    String text = isXml ? concat('<', kindOf(file)) : concat("{\"type\":\"", kindOf(file), '"');
    const auto add = [&](bool isShown, std::string_view key, std::string_view value) {
      if (isShown && isXml)
        append(text, ' ', key, "=\"", escapeMarkup<String>(value), '"');
      else if (isShown)
        appendJsonString(text += concat(",\"", key, "\":"), value);
    };
    const auto addNumber = [&](bool isShown, std::string_view key, uint64_t value) {
      if (isShown)
        text += isXml ? concat(' ', key, "=\"", value, '"') : concat(",\"", key, "\":", value);
    };
    add(true, "name", name);
    add(!node.link.empty(), "target", node.link);
    addNumber(options_.showsInode, "inode", file.id);
    add(options_.showsMode, "mode", octalString(file.mode, 4));
    add(options_.showsMode, "prot", modeString(file.type, file.mode));
    add(options_.showsOwner, "user", options_.showsOwner ? accounts_.userNameOrId(file.owner.user) : "");
    add(options_.showsGroup, "group", options_.showsGroup ? accounts_.groupNameOrId(file.owner.group) : "");
    add(options_.humanBase && !isXml, "size", trim(sizeText(file.size)));
    addNumber(options_.showsSize && (isXml || !options_.humanBase), "size", file.size);
    add(options_.showsTime, "time", options_.showsTime ? timeText(file) : "");
    add(!node.note.empty() && !isXml, "error", node.note);
    out_.write(text);
  }

  // `margin` goes before the lines of its entries, and `lead` before its own.
  void print(const TreeNode &node, const String &name, std::string_view margin, std::string_view lead) {
    checkStack();
    ++(node.target.isDirectory() ? directories_ : files_);
    if (options_.isXml) {
      out_.print("  ", margin);
      printFields(node, name);
      out_.print('>', node.note.empty() ? "" : concat("<error>", node.note, "</error>"), node.count ? "\n" : "");
    } else if (options_.isJson) {
      out_.print("  ", margin);
      printFields(node, name);
      out_.write(node.count ? ",\"contents\":[\n" : "}");
    } else {
      printLine(node, name, lead);
    }
    for (size_t i = 0; i < node.count; ++i) {
      const TreeNode &child = nodes_[node.first + i];
      const bool isLast = i + 1 == node.count;
      const std::string_view branch = drawsUtf8_ ? isLast ? "└── " : "├── " : isLast ? "`-- " : "|-- ";
      const std::string_view stem = options_.isJson || options_.isXml ? "  "
                                    : isLast                          ? "    "
                                    : drawsUtf8_                      ? "│\u00A0\u00A0 "
                                                                      : "|   ";
      print(child, options_.showsPaths ? joinPath(name, child.name) : child.name, concat(margin, stem),
            concat(margin, branch));
      if (options_.isJson)
        out_.print(isLast ? "\n  " : ",\n", isLast ? margin : "", isLast ? "]}" : "");
    }
    if (options_.isXml)
      out_.print(node.count ? concat("  ", margin) : "", "</", kindOf(node.stat), ">\n");
  }

  Process &proc_;
  const TreeOptions &options_;
  Writer &out_;
  const bool utf8_, drawsUtf8_;
  Accounts accounts_{proc_};
  const LocalClock clock_{proc_};
  const TreeNode *nodes_ = nullptr;
  int64_t directories_ = 0, files_ = 0;
  uint64_t bytes_ = 0;
};

} // namespace

void printTrees(Process &proc, const TreeOptions &options, Writer &out, std::span<const TreeListing> trees) {
  Printer printer(proc, options, out);
  for (const TreeListing &tree : trees)
    printer.printRoot(tree);
  printer.printReport();
}

} // namespace vshvm
