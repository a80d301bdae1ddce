//! A class as large as the largest in shipped games: 177 fields, each with its own condition or elements, and 274
//! calls.

use replicate_runtime::prelude::*;

use super::Game;

macro_rules! wide_class {
    ($($field:ident)*; $($call:ident)*) => {
        #[derive(Actor, Default)]
        #[actor(always_relevant)]
        struct Wide {
            $(#[replicated(if = net_owner || self.$field % 2 == 0)] $field: u32,)*
            #[replicated]
            grid: [[u8; 2]; 32],
            #[replicated]
            slots: [u32; 32],
            called: Vec<String>,
        }

        #[actor]
        impl Wide {
            $(
                #[rpc(server, reliable)]
                fn $call(&mut self, _: &mut Context<Self>, value: usize) {
                    self.called.push(format!("{} {value}", stringify!($call)));
                }
            )*

            #[rpc(server, reliable)]
            #[expect(clippy::too_many_arguments, reason = "that is the test")]
            fn sixteen(
                &mut self, _: &mut Context<Self>, a: u8, b: i8, c: u16, d: i16, e: u32, f: i32, g: u64, h: i64, i: bool,
                j: char, k: f32, l: f64, m: &str, n: Option<u8>, o: [u8; 2], p: &[u8],
            ) {
                self.called.push(format!("{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k} {l} {m} {n:?} {o:?} {p:?}"));
            }

            fn fields(&mut self) -> Vec<&mut u32> {
                vec![$(&mut self.$field),*]
            }

            fn values(&self) -> Vec<u32> {
                vec![$(self.$field),*]
            }
        }

        type Call = fn(&mut Wide, &mut Context<Wide>, usize);
        const CALLS: &[(&str, Call)] = &[$((stringify!($call), Wide::$call)),*];
    };
}

wide_class! {
    f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27 f28 f29 f30
    f31 f32 f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45 f46 f47 f48 f49 f50 f51 f52 f53 f54 f55 f56 f57 f58
    f59 f60 f61 f62 f63 f64 f65 f66 f67 f68 f69 f70 f71 f72 f73 f74 f75 f76 f77 f78 f79 f80 f81 f82 f83 f84 f85 f86
    f87 f88 f89 f90 f91 f92 f93 f94 f95 f96 f97 f98 f99 f100 f101 f102 f103 f104 f105 f106 f107 f108 f109 f110 f111
    f112 f113 f114 f115 f116 f117 f118 f119 f120 f121 f122 f123 f124 f125 f126 f127 f128 f129 f130 f131 f132 f133 f134
    f135 f136 f137 f138 f139 f140 f141 f142 f143 f144 f145 f146 f147 f148 f149 f150 f151 f152 f153 f154 f155 f156 f157
    f158 f159 f160 f161 f162 f163 f164 f165 f166 f167 f168 f169 f170 f171 f172 f173 f174;
    c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15 c16 c17 c18 c19 c20 c21 c22 c23 c24 c25 c26 c27 c28 c29 c30
    c31 c32 c33 c34 c35 c36 c37 c38 c39 c40 c41 c42 c43 c44 c45 c46 c47 c48 c49 c50 c51 c52 c53 c54 c55 c56 c57 c58
    c59 c60 c61 c62 c63 c64 c65 c66 c67 c68 c69 c70 c71 c72 c73 c74 c75 c76 c77 c78 c79 c80 c81 c82 c83 c84 c85 c86
    c87 c88 c89 c90 c91 c92 c93 c94 c95 c96 c97 c98 c99 c100 c101 c102 c103 c104 c105 c106 c107 c108 c109 c110 c111
    c112 c113 c114 c115 c116 c117 c118 c119 c120 c121 c122 c123 c124 c125 c126 c127 c128 c129 c130 c131 c132 c133 c134
    c135 c136 c137 c138 c139 c140 c141 c142 c143 c144 c145 c146 c147 c148 c149 c150 c151 c152 c153 c154 c155 c156 c157
    c158 c159 c160 c161 c162 c163 c164 c165 c166 c167 c168 c169 c170 c171 c172 c173 c174 c175 c176 c177 c178 c179 c180
    c181 c182 c183 c184 c185 c186 c187 c188 c189 c190 c191 c192 c193 c194 c195 c196 c197 c198 c199 c200 c201 c202 c203
    c204 c205 c206 c207 c208 c209 c210 c211 c212 c213 c214 c215 c216 c217 c218 c219 c220 c221 c222 c223 c224 c225 c226
    c227 c228 c229 c230 c231 c232 c233 c234 c235 c236 c237 c238 c239 c240 c241 c242 c243 c244 c245 c246 c247 c248 c249
    c250 c251 c252 c253 c254 c255 c256 c257 c258 c259 c260 c261 c262 c263 c264 c265 c266 c267 c268 c269 c270 c271 c272
}

#[test]
fn every_field_of_a_wide_class_arrives_under_its_own_condition() {
    let mut game = Game::with::<Wide>();
    let wide = game.spawn_for_ann(Wide::default());
    game.write(wide, |wide, _| {
        wide.fields().into_iter().zip(1..).for_each(|(field, value)| *field = value);
        (wide.grid[31], wide.slots[31]) = ([1, 2], 3);
    });
    let all: Vec<u32> = (1..=175).collect();
    let even = all.iter().map(|&value| if value % 2 == 0 { value } else { 0 }).collect();
    assert_eq!(game.seen(wide, Wide::values), [all, even]);
    assert_eq!(game.seen(wide, |wide| (wide.grid[31], wide.slots[31])), [([1, 2], 3); 2]);
}

#[test]
fn every_call_of_a_wide_class_reaches_its_own_body() {
    let mut game = Game::with::<Wide>();
    let wide = game.spawn_for_ann(Wide::default());
    let call_all = |wide: &mut Wide, cx: &mut Context<Wide>| {
        CALLS.iter().enumerate().for_each(|(index, (_, call))| call(wide, cx, index));
        wide.sixteen(cx, 1, -2, 3, -4, 0, -6, 7, -8, true, 'j', 1.5, 0.0, "m", None, [0, 15], &[16]);
    };
    game.sim.client(game.ann).update(wide, call_all).unwrap();
    game.settle();
    let mut expected: Vec<_> = CALLS.iter().enumerate().map(|(index, (name, _))| format!("{name} {index}")).collect();
    expected.push("1 -2 3 -4 0 -6 7 -8 true j 1.5 0 m None [0, 15] [16]".into());
    assert_eq!(game.sim.server().get(wide).unwrap().called, expected);
}
