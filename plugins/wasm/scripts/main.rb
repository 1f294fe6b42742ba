# This build of Ruby has no main(), and this stands in for it. ruby.cpp calls it with the working directory and the
# arguments, in hexadecimal. It gives the status as text.
lambda do |hexadecimal|
  cwd, *words = hexadecimal.map { |hex| [hex].pack("H*").force_encoding("UTF-8") }
  handlers = []
  Kernel.define_method(:at_exit) { |&block| handlers.push(block).last }
  Kernel.send(:module_function, :at_exit)
  Kernel.define_method(:`) { |_| raise NotImplementedError, "this Ruby cannot run commands" }
  # These come as gems, and RubyGems is not loaded.
  gems = "/usr/local/lib/ruby/gems/3.4.0/gems"
  $LOAD_PATH.concat(Dir["#{gems}/{base64,csv,getoptlong,matrix,minitest,observer,prime,rexml}-*/lib"])
  attempt = lambda do |status, &body|
    body.call
    status
  rescue SystemExit => error
    error.status
  rescue Exception => error
    own = error.backtrace.take_while { |line| !line.match?(/\Aeval:|\(eval at /) }
    error.set_backtrace(own.empty? ? ["ruby"] : own.map { |line| line.sub("<compiled>", "<main>") })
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
      when "i" then ARGF.inplace_mode = rest
      when "W" then $VERBOSE = { "0" => nil, "1" => false }.fetch(rest, true)
      when "0"
        digits = rest[/\A[0-7]*/]
        $/ = digits.to_i(8) > 255 ? nil : digits == "0" ? "" : digits.to_i(8).chr
        words.unshift("-#{rest[digits.size..]}") if rest != digits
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
      before, after = [], []
      source = source.gsub(/\b(BEGIN|END)\s*(\{(?:[^{}]|\g<2>)*\})/) do |block|
        (block.start_with?("BEGIN") ? before : after).push(block[block.index("{") + 1..-2]) && ""
      end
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
end
