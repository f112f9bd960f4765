"""The bodies of `function (key, vs)` that are proven folds, and values of every shape for them."""
# ruff: noqa: E501

import math
import re
from datetime import datetime
from functools import partial

from bson import Int64

FOLDS = """
var t=0, n=vs.length; for (var i=0;i<n;i++) t+=vs[i]; return t
var t=0; for (var i=0;i<=vs.length-1;i++) t+=vs[i]; return t
var t=0; for (var i in vs) { if (vs.hasOwnProperty(i)) t+=vs[i] } return t
var t=0; vs.forEach(function(v){ t+=parseInt(v) }); return t
var t=0; vs.forEach(function(v){ t+=parseFloat(v.n) }); return {n:t}
var t=0; vs.forEach(function(v){ t+=Number(v) }); return t
var t=0; vs.forEach(function(v){ t+= +v }); return t
var t=0; vs.map(function(v){ t+=v }); return t
var t=0; vs.forEach(function(v){ t+= v.n ? v.n : 0 }); return {n:t}
var t=0; vs.forEach(function(v){ t+= v.n ?? 0 }); return {n:t}
var t=0; vs.forEach(function(v){ if (v.n) t+= v.n }); return {n:t}
var t=0; vs.forEach(function(v){ if (v.n) t = t + v.n }); return {n:t}
var t=0; vs.forEach(function(v){ if (v.n != null) t+= v.n }); return {n:t}
var t=0; vs.forEach(function(v){ if (v.n !== undefined) t+= v.n }); return {n:t}
var t=NumberLong(0); vs.forEach(function(v){ t=NumberLong(t+v) }); return t
var t=0; vs.forEach(function(v){ t+=v.n }); return {n:NumberLong(t)}
var r={n:0,s:0,avg:0}; vs.forEach(function(v){ r.n+=v.n; r.s+=v.s }); r.avg=r.s/r.n; return r
var r={n:0,s:0}; vs.forEach(function(v){ r.n+=v.n; r.s+=v.s }); r.avg=r.n>0?r.s/r.n:0; return r
var r={n:0,s:0}; vs.forEach(function(v){ r.n+=v.n; r.s+=v.s }); if (r.n) r.avg=r.s/r.n; return r
var r={n:0,s:0}; vs.forEach(function(v){ r.n+=v.n; r.s+=v.s }); r.avg=(r.s/r.n).toFixed(2); return r
var r={n:0,s:0}; vs.forEach(function(v){ r.n+=v.n; r.s+=v.s }); r.avg=Math.round(r.s/r.n); return r
var r={id:key.a,n:0}; vs.forEach(function(v){ r.n+=v.n }); return r
var r={id:'k'+key,n:0}; vs.forEach(function(v){ r.n+=v.n }); return r
var r={n:0,tags:[],o:{}}; vs.forEach(function(v){ r.n+=v.n }); return r
var r={n:0,name:null}; vs.forEach(function(v){ r.n+=v.n; r.name=v.name }); return r
var r={n:0}; vs.forEach(function(v){ r.n+=v.n; r.name=v.name }); return r
var r={a:{n:0,s:0}}; vs.forEach(function(v){ r.a.n+=v.a.n; r.a.s+=v.a.s }); r.a.avg=r.a.s/r.a.n; return r
var r=vs[0]; for (var i=1;i<vs.length;i++){ r.n+=vs[i].n; r.min=Math.min(r.min,vs[i].min) } return r
var r=vs.shift(); vs.forEach(function(v){ r.n+=v.n }); return r
var r={min:vs[0].min,max:vs[0].max}; vs.forEach(function(v){ r.min=Math.min(r.min,v.min); r.max=Math.max(r.max,v.max) }); return r
var r={min:Number.MAX_VALUE,max:-Number.MAX_VALUE}; vs.forEach(function(v){ if(v.min<r.min) r.min=v.min; if(v.max>r.max) r.max=v.max }); return r
var r={min:null,max:null}; vs.forEach(function(v){ if(r.min===null||v.min<r.min) r.min=v.min; if(r.max==null||v.max>r.max) r.max=v.max }); return r
var m; vs.forEach(function(v){ if(typeof m==='undefined'||v>m) m=v }); return m
var r={s:0,name:''}; vs.forEach(function(v){ if(v.s>r.s){ r.s=v.s; r.name=v.name } }); return r
var r={l:[]}; vs.forEach(function(v){ r.l=r.l.concat(v.l) }); return r
var r={l:[]}; vs.forEach(function(v){ r.l=r.l.concat(v.l||[]) }); return r
var r={l:[]}; vs.forEach(function(v){ if (v.l) r.l=r.l.concat(v.l) }); return r
var r={l:[]}; vs.forEach(function(v){ for (var i in v.l) r.l.push(v.l[i]) }); return r
var r={l:[]}; vs.forEach(function(v){ for (var x of v.l) r.l.push(x) }); return r
var r={l:[]}; vs.forEach(function(v){ r.l.push.apply(r.l,v.l) }); return r
return {l:vs.flatMap(v=>v.l)}
return {l:[].concat(...vs.map(v=>v.l))}
return {l:vs.map(v=>v.l).flat()}
return vs.join()
return {s:vs.map(v=>v.s).join(',')}
return vs.reduce((a,b)=>a+b,0)
return vs.reduce((a,b)=>Math.max(a,b),-Infinity)
return vs.reduce((a,b)=>({n:a.n+b.n}),{n:0})
return vs.reduce((a,{n})=>{a.n+=n; return a},{n:0})
return {n:vs.reduce((a,b)=>a+b.n,0)}
return {n:vs.map(v=>v.n).reduce((a,b)=>a+b)}
return vs.reduce((a,b)=>a.d>b.d?a:b)
var r={}; vs.forEach(function(v){ Object.keys(v).forEach(function(k){ r[k]=(r[k]||0)+v[k] }) }); return r
var r={}; vs.forEach(function(v){ for (var k in v) { if (v.hasOwnProperty(k)) { if (r[k]===undefined) r[k]=0; r[k]+=v[k] } } }); return r
var r={}; vs.forEach(function(v){ for (var k in v) r[k]=r[k]?r[k]+v[k]:v[k] }); return r
var r={}; vs.forEach(function(v){ for (var k in v) r[k]=(r[k]??0)+v[k] }); return r
var r={}; vs.forEach(function(v){ for (var k in v) { r[k]=r[k]||0; r[k]+=v[k] } }); return r
var r={}; vs.forEach(function(v){ for (var k in v) { if (r.hasOwnProperty(k)) r[k]+=v[k]; else r[k]=v[k] } }); return r
var r={}; vs.forEach(function(v){ for (var k in v) { if (typeof r[k]=='undefined') r[k]=v[k]; else r[k]+=v[k] } }); return r
var r={}; vs.forEach(function(v){ for (var k in v) r[k]=v[k] }); return r
var r={}; vs.forEach(function(v){ for (var k in v) r[k]=Math.max(r[k]||0,v[k]) }); return r
var r={n:0,by:{}}; vs.forEach(function(v){ r.n+=v.n; for (var k in v.by) r.by[k]=(r.by[k]||0)+v.by[k] }); return r
var r=vs[0]; for (var i=1;i<vs.length;i++) for (var k in vs[i]) r[k]=(r[k]||0)+vs[i][k]; return r
var r={a:0,b:0}; vs.forEach(function(v){ for (var k in r) r[k]+=v[k] }); return r
var r={a:0,b:0}; vs.forEach(function(v){ ['a','b'].forEach(function(k){ r[k]+=v[k] }) }); return r
var r=[0,0]; vs.forEach(function(v){ r[0]+=v[0]; r[1]+=v[1] }); return r
return null
return 1
return key
return true
if (vs.length>1) return Array.sum(vs); return vs[0]
if (!vs.length) return 0; return Array.sum(vs)
if (!vs || vs.length===0) return null; return Array.sum(vs)
'use strict'; let s=0; for (const v of vs) s+=v; return s
var s=0; vs.forEach(function(v,i){ s+=vs[i] }); return s
var s; vs.forEach(function(v){ if (!s) s=v; else s.n+=v.n }); return s
var {a,b}=vs[0]; return {a,b}
const add=(a,b)=>a+b; return vs.reduce(add)
return {_id:key, n:Array.sum(vs.map(v=>v.n))}
var s=0,c=0; for (var i=0;i<vs.length;i++){ s+=vs[i]['sum']; c+=vs[i]['count'] } return {'sum':s,'count':c}
""".strip().splitlines()

ODD = [None, "", "7", True, -0.0, math.nan, math.inf, Int64(3), datetime(2020, 1, 1), [1], {}, {"n": "1"}]


def random_values(rng, body, oddness):
    """Values of a shape that the body could be meant for."""

    def odd_or(value):
        return rng.choice(ODD) if rng.random() < oddness else value

    def number():
        return odd_or(rng.choice([rng.randint(-2, 3), rng.randint(-4, 4) / 2]))

    def document(fields):
        return odd_or({name: make() for name, make in fields.items() if rng.random() >= oddness})

    def counts():
        return document(dict.fromkeys(rng.sample(["a", "b", "10", "9"], 2), number))

    fields = {
        **dict.fromkeys(["n", "s", "b", "min", "max", "sum", "count"], number),
        "a": (lambda: document({"n": number, "s": number})) if ".a." in body else number,
        "name": lambda: odd_or(rng.choice("xyz")),
        "d": lambda: odd_or(datetime(2020, 1, rng.randint(1, 3))),
        "l": lambda: odd_or(rng.choices(["p", 1.5, None], k=rng.randrange(3))),
        "by": counts,
    }
    if "join" in body:
        fields["s"] = fields["name"]
    named = {name: make for name, make in fields.items() if re.search(rf"[.{{,'\[]{name}\b", body)}
    make = partial(document, named) if named else counts if "[k]" in body else number
    make = fields["name"] if "vs.join" in body else (lambda: [number(), number()]) if "v[1]" in body else make
    return [make() for _ in range(24)]
