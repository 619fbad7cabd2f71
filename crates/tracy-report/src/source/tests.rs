use super::{Source, Token};

/// A line that ends in `=N` declares a zone whose last line is N.
#[track_caller]
fn check_blocks(path: &str, text: &str) {
    let source = Source::new(path, text.as_bytes());
    for (line, number) in text.lines().zip(1..) {
        if let Some(last) = line.rsplit_once(" =").and_then(|(_, last)| last.parse::<u32>().ok()) {
            assert_eq!(source.block(number), number..last + 1, "{line}");
        }
    }
}

#[test]
fn rust_zones_cover_their_block_or_function() {
    let text = r##"impl A {
        #[instrument(fields(a = { 1 }))] // =16
        fn f<'a>(x: &'a [u8; 2]) -> impl Iterator<Item = u8> { // =16
            zone!("}"); // =16
            let c = ['}', '\'', '"']; /* } /* } */ } */
            let s = r#"}"
                }"#;
            if c { zone!(); g() } // =8
            'a: for x in y { let _s = enter(); // =11
                profiling::scope!("a"); // =11
            }
            info_span!("a").in_scope(|| { // =13
            });
            #[cfg(feature = "a")] // =16
            let _s = Guard { a };
        }
    }"##;
    check_blocks("a.rs", text);
}

#[test]
fn zones_in_other_languages_cover_their_block_or_function() {
    let cpp = r#"struct A {
        Zone f(int a = 1) const // =12
        {
            ZoneScoped; // =12
            #define CLOSE \
                }
            auto s = R"x(})")x"; int n = 1'000; char c = '}';
            { ZoneScopedN("a"); g(); } // =8
            for (;;) { ZoneScoped; // =10
            }
            Timer timer{"a"}; // =12
        }
    };"#;
    check_blocks("a.cpp", cpp);
    let lua = "function f() -- =5\n tracy.ZoneBegin() -- =5\n if a then s = [[ end\n]] end\nend\n";
    check_blocks("a.lua", lua);
    let python = "@zone # =6\ndef f(a, # =6\nb):\n  with z(): # =5\n    g() # =5\n  h()\n\ni()\n";
    check_blocks("a.py", python);
}

#[test]
fn any_bytes_are_shown_or_get_a_note_with_the_cause() {
    let cases: [(&str, &[u8], &[&str], &str); 9] = [
        ("a.c", b"\xef\xbb\xbfa\r\n\tb\rc", &["a", "\tb", "c"], ""),
        ("a.rs", b"a\rb\n", &["a␍b"], "Control"),
        ("a.c", b"\xff\xfea\0\r\0\n\0\xe9\0", &["a", "é"], "UTF-16"),
        ("a.c", b"\0i\0n\0t\0 \0a", &[], "UTF-16 without a byte-order mark"),
        ("a.c", b"caf\xe9", &["caf�"], "Save it as UTF-8"),
        ("a.c", b"\xc3\xa9\xff", &["é�"], "not valid UTF-8"),
        ("a.c", b"\x7fELF\x02\x01\x01\0\0\0", &[], "not text"),
        ("a.c", "a\u{202e}\x1b".as_bytes(), &["a‹U+202E›␛"], "text-direction"),
        ("a.c", &[b'a'; 5000], &[&"a".repeat(2000)], "cut short"),
    ];
    for (path, bytes, lines, note) in cases {
        let source = Source::new(path, bytes);
        let shown: Vec<_> = (1..=source.line_count()).map(|number| source.line(number)).collect();
        assert_eq!(shown, lines);
        assert_eq!(source.notes().len(), usize::from(!note.is_empty()), "{lines:?}");
        assert!(source.notes().concat().contains(note));
    }
}

#[test]
fn pieces_are_told_apart() {
    let source = Source::new("a.rs", b"let v: Vec<u8> = f(m!(\"a\"), 1.5e-3); // b");
    let mut tokens = source.tokens(1);
    tokens.retain(|(token, _)| *token != Token::Plain);
    assert_eq!(
        format!("{tokens:?}"),
        r#"[(Keyword, "let"), (Type, "Vec"), (Type, "u8"), (Function, "f"), (Macro, "m!"), (Text, "\"a\""), (Number, "1.5e-3"), (Comment, "// b")]"#
    );
}

#[test]
fn any_text_survives_highlighting() {
    let parts =
        "\" ' \\ é \n \n \t { } ( ) [ ] # r R /* */ -- = 1 e . fn zone! @ end do def \"\"\"";
    let parts: Vec<_> = parts.split(' ').collect();
    let mut seed = 1u64;
    let mut part = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        parts[(seed >> 33) as usize % parts.len()]
    };
    for path in ["a.rs", "a.cu", "a.hlsl", "a.wgsl", "a.lua", "a.py", "a"].repeat(500) {
        let text: String = (0..30).map(|_| part()).collect();
        let source = Source::new(path, text.as_bytes());
        for number in 0..source.line_count() + 2 {
            let joined: String = source.tokens(number).iter().map(|(_, text)| *text).collect();
            assert_eq!(joined, source.line(number));
            assert!(source.block(number).contains(&number), "{text:?}");
        }
    }
}
