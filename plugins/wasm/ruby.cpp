// This build of Ruby is a library for JavaScript hosts, with no main(). A script of ours stands in for that.
#include "plugins/wasm/programs.h"
#include "plugins/wasm/wasi.h"

namespace vshvm::wasm {
namespace {

// It follows a list of the working directory and the arguments, in hexadecimal, and gives the status as text.
constexpr std::string_view kMain = R"ruby(.map { |hex| [hex].pack("H*").force_encoding("UTF-8") }.then do |cwd, *words|
  handlers = []
  Kernel.define_method(:at_exit) { |&block| handlers.push(block).last }
  Kernel.send(:module_function, :at_exit)
  attempt = lambda do |status, &body|
    body.call
    status
  rescue SystemExit => error
    error.status
  rescue Exception => error
    error.set_backtrace(error.backtrace.take_while { |line| !line.match?(/\Aeval:|\(eval at /) })
    $stderr.write(error.full_message(highlight: false))
    1
  end
  status = attempt.call(0) do
    Dir.chdir(cwd)
    lines, switches = [], {}
    while words.first&.match?(/\A-./)
      word = words.shift
      break if word == "--"
      letter, rest = word == "--version" ? ["v", ""] : [word[1], word[2..]]
      case letter
      when "e" then lines << (rest.empty? ? words.shift : rest)
      when "r" then require(rest.empty? ? words.shift : rest)
      when "I" then $LOAD_PATH.unshift(File.expand_path(rest.empty? ? words.shift : rest))
      when "F" then switches["F"] = Regexp.new(rest)
      when /[acnplvw]/
        switches[letter] = true
        words.unshift("-#{rest}") unless rest.empty?
      else abort "ruby: the option #{word} is not supported"
      end
    end
    puts RUBY_DESCRIPTION if switches["v"]
    next if switches["v"] && lines.empty? && words.empty?
    $VERBOSE = true if switches["w"]
    name = lines.empty? ? words.shift || "-" : "-e"
    abort "ruby: No such file or directory -- #{name} (LoadError)" unless !lines.empty? || name == "-" || File.exist?(name)
    source = !lines.empty? ? lines.join("\n") : name == "-" ? $stdin.read : File.read(name, encoding: "bom|utf-8")
    ARGV.replace(words)
    $0 = name
    if switches["n"] || switches["p"]
      nested = /(\{(?:[^{}]|\g<2>)*\})/
      before, after = [], []
      source = source.gsub(/\b(BEGIN|END)\s*#{nested.source}/) { ($1 == "BEGIN" ? before : after).push($2[1..-2]) && "" }
      $\ = "\n" if switches["l"]
      split = switches["a"] ? "$F = $_.split(#{switches["F"].inspect}); " : ""
      source = "#{before.join(";")}; while gets(chomp: #{!!switches["l"]}); #{split}#{source}\n" \
               "#{"print $_" if switches["p"]}\nend; #{after.join(";")}"
    end
    if (data = source.split(/^__END__\r?\n/, 2)[1])
      require "stringio"
      Object.const_set(:DATA, StringIO.new(data))
    end
    program = RubyVM::InstructionSequence.compile(source, name, File.expand_path(name))
    switches["c"] ? puts("Syntax OK") : program.eval
  end
  status = attempt.call(status, &handlers.pop) until handlers.empty?
  ObjectSpace.each_object(IO) { |stream| stream.flush rescue nil }
  status.to_s
end)ruby";

// The module asks its host to number the objects that it hands out. Their addresses will do.
struct Handles {
  uint32_t same(uint32_t value) { return value; }
};

} // namespace

int runRuby(Guest &guest, const Arguments &arguments) {
  Wasi wasi(guest, arguments);
  wasi.preopen("/", "/");
  Handles handles;
  for (const char *name : {"resource_new_rb-abi-value", "resource_get_rb-abi-value"})
    guest.define<&Handles::same>("canonical_abi", name, &handles);
  guest.letOtherImportsTrap();
  guest.instantiate();
  guest.run("_initialize");
  const Memory &memory = guest.memory;
  const auto copyIn = [&](std::string_view bytes) {
    const Address address = guest.call("cabi_realloc", {0, 0, 4, static_cast<uint32_t>(bytes.size())});
    memory.put(address, bytes);
    return address;
  };
  std::vector<uint32_t> options;
  // RubyGems would take most of the time to start, and there are no gems to install.
  for (const std::string_view word : {"ruby", "-EUTF-8", "--disable-gems", "-e_=0"})
    options.insert(options.end(), {copyIn({word.data(), word.size() + 1}), static_cast<uint32_t>(word.size() + 1)});
  guest.run("ruby-init: func(args: list<string>) -> ()",
            {copyIn({reinterpret_cast<char *>(options.data()), options.size() * 4}),
             static_cast<uint32_t>(options.size() / 2)});
  std::string source = "['" + toHex(guest.context.invocation().cwd);
  for (const std::string &word : std::span(arguments).subspan(1))
    source += "', '" + toHex(word);
  source.append("']").append(kMain);
  const Address outcome = guest.call("rb-eval-string-protect: func(str: string) -> tuple<handle<rb-abi-value>, s32>",
                                     {copyIn(source), static_cast<uint32_t>(source.size())});
  if (memory.load<uint32_t>(outcome + 4) != 0)
    throw std::runtime_error("an error could not be reported");
  const Address status =
      guest.call("rstring-ptr: func(value: handle<rb-abi-value>) -> string", {memory.load<uint32_t>(outcome)});
  return std::stoi(std::string(memory.text(memory.load<Address>(status), memory.load<uint32_t>(status + 4)))) & 0xFF;
}

} // namespace vshvm::wasm
